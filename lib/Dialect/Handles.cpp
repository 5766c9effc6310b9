//===- Handles.cpp - The one model of tiles and views ---------------------===//

#include "pto/Dialect/Handles.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "pto/Dialect/Attributes.h"
#include "pto/Dialect/HandleOps.h"
#include "pto/Dialect/Scalars.h"
#include "pto/Dialect/ValueFlow.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace mlir::pto;

//===----------------------------------------------------------------------===//
// Addresses
//===----------------------------------------------------------------------===//

std::optional<Allocation> Handles::getAllocation(Value handle) const {
  if (auto op = handle.getDefiningOp<AllocTileOp>()) {
    auto tile = cast<TileBufType>(handle.getType());
    return Allocation{tile, 1, tile->bytes(), op.getAddr()};
  }
  auto op = handle.getDefiningOp<AllocMultiTileOp>();
  if (!op)
    return std::nullopt;
  auto type = cast<MultiTileBufType>(handle.getType());
  return Allocation{type.getSlotType(), type.getCount(),
                    (type.getCount() - 1) * type.getSlotStride(chip) +
                        type.getSlotType()->bytes(),
                    op.getAddr()};
}

std::optional<Derivation> Handles::getDerivation(Value tile) {
  Operation *op = tile.getDefiningOp();
  if (isa_and_present<TReshapeOp, BitcastOp>(op))
    return Derivation{op->getOperand(0), {}};
  if (auto slot = dyn_cast_if_present<MultiTileGetOp>(op)) {
    auto type = cast<MultiTileBufType>(slot.getSource().getType());
    return Derivation{
        slot.getSource(),
        {{slot.getSlot(), type.getSlotStride(chip), type.getCount()}},
        /*isSlot=*/true};
  }
  auto window = dyn_cast_if_present<SubViewOp>(op);
  if (!window || window.getOffsets().size() != 2)
    return std::nullopt;
  auto parent = cast<TileBufType>(window.getSource().getType());
  auto strides = getStorageType(window.getSource())->getByteStrides();
  return Derivation{window.getSource(),
                    {{window.getOffsets()[0], strides[0], parent->rows},
                     {window.getOffsets()[1], strides[1], parent->cols}}};
}

/// The value that made the object which `handle` names.
static Value getObject(Value handle) {
  while (auto moved = handle.getDefiningOp<TAssignOp>())
    handle = moved.getSource();
  return handle;
}

Placement Handles::getPlacement(Value tile) {
  tile = getObject(tile);
  std::optional<Derivation> step = getDerivation(tile);
  if (!step)
    // A declared tile has no address before it is first moved.
    return {.root = tile,
            .isStable = getChanges(tile).moves <=
                        unsigned(bool(tile.getDefiningOp<DeclareTileOp>()))};
  // Only unreachable code can derive a handle from itself.
  if (auto [entry, isNew] =
          placements.try_emplace(tile, Placement{tile, std::nullopt});
      !isNew)
    return entry->second;
  Placement placement = getPlacement(step->source);
  placement.isStable &= !canMove(tile);
  for (const Derivation::Term &term : step->terms) {
    std::optional<int64_t> index = getConstant(term.index);
    placement.isWindow = true;
    // Far beyond any memory, and small enough that sums cannot overflow.
    if (placement.offset && index && llvm::isUInt<24>(*index) &&
        llvm::isUInt<56>(*placement.offset))
      *placement.offset += *index * term.strideBytes;
    else
      placement.offset.reset();
  }
  return placements[tile] = placement;
}

std::optional<int64_t> Handles::getFixedAddress(Value tile) {
  Placement placement = getPlacement(tile);
  std::optional<Allocation> allocation = getAllocation(placement.root);
  std::optional<int64_t> base =
      allocation ? getConstant(allocation->address) : std::nullopt;
  if (!base || !llvm::isInt<56>(*base) || !placement.offset ||
      !placement.isStable || canMove(placement.root))
    return std::nullopt;
  return *base + *placement.offset;
}

std::optional<int64_t> Handles::getDistance(Value a, Value b) {
  if (cast<TileBufType>(a.getType())->memory !=
      cast<TileBufType>(b.getType())->memory)
    return std::nullopt;
  if (getObject(a) == getObject(b))
    return 0;
  Placement first = getPlacement(a), second = getPlacement(b);
  if (!first.offset || !second.offset || !first.isStable || !second.isStable)
    return std::nullopt;
  if (first.root == second.root)
    return *second.offset - *first.offset;
  std::optional<Allocation> from = getAllocation(first.root),
                            to = getAllocation(second.root);
  if (!from || !to || !from->address || canMove(first.root) ||
      canMove(second.root))
    return std::nullopt;
  if (from->address == to->address)
    return *second.offset - *first.offset;
  std::optional<int64_t> start = getFixedAddress(a), end = getFixedAddress(b);
  return start && end ? std::optional(*end - *start) : std::nullopt;
}

bool Handles::shareAddress(Value a, Value b) { return getDistance(a, b) == 0; }

int64_t Handles::getSolidBytes(Value tile) {
  // A window with gaps is certain of its first line only.
  auto type = cast<TileBufType>(tile.getType());
  int64_t lines = type->isRowMajor() ? type->rows : type->cols;
  return type->bytes() / (getStorageType(tile) == type ? 1 : lines);
}

bool Handles::overlap(Value a, Value b) {
  std::optional<int64_t> distance = getDistance(a, b);
  return distance && std::abs(*distance) < getSolidBytes(*distance < 0 ? b : a);
}

bool Handles::meetAt(Value a, Value b, int64_t distance) {
  if (distance < 0)
    return meetAt(b, a, -distance);
  struct Lines {
    int64_t count, bytes, pitch;
  };
  auto measure = [&](Value tile) -> Lines {
    auto type = cast<TileBufType>(tile.getType());
    TileBufType stored = getStorageType(tile);
    if (stored == type || type->isBoxed())
      return {1, getSolidBytes(tile), 0};
    bool byRows = type->isRowMajor();
    return {byRows ? type->rows : type->cols, getSolidBytes(tile),
            stored->getByteStrides()[!byRows]};
  };
  Lines first = measure(a), second = measure(b);
  if (distance >= (first.count - 1) * first.pitch + first.bytes)
    return false;
  if (!first.pitch || first.pitch != second.pitch)
    return true;
  int64_t column = distance % first.pitch;
  return column < first.bytes || column + second.bytes > first.pitch;
}

/// Whether two windows of one tile lie apart along an axis on which both have
/// constant offsets.
static bool areApart(Value a, Value b) {
  auto first = a.getDefiningOp<SubViewOp>(),
       second = b.getDefiningOp<SubViewOp>();
  if (!first || !second || first.getSource() != second.getSource())
    return false;
  for (auto [from, size, to, other] :
       llvm::zip(first.getOffsets(), first.getSizes(), second.getOffsets(),
                 second.getSizes())) {
    std::optional<int64_t> x = getConstant(from), y = getConstant(to);
    if (x && y &&
        (*x <= *y - cast<IntegerAttr>(size).getInt() ||
         *y <= *x - cast<IntegerAttr>(other).getInt()))
      return true;
  }
  return false;
}

Operation *Handles::getCallee(Operation *call) {
  auto callee = symbols.lookupNearestSymbolFrom<func::FuncOp>(
      call, cast<func::CallOp>(call).getCalleeAttr());
  return callee && !callee.isExternal() ? callee : nullptr;
}

SmallVector<Value> Handles::getSources(Value handle) {
  SmallVector<Value> sources = getIncomingValues(handle);
  if (auto call = handle.getDefiningOp<func::CallOp>()) {
    unsigned index = cast<OpResult>(handle).getResultNumber();
    if (Operation *callee = getCallee(call))
      for (auto exit : callee->getRegion(0).getOps<func::ReturnOp>())
        if (index < exit.getNumOperands())
          sources.push_back(exit.getOperand(index));
    return sources;
  }
  Operation *function = handle.getParentBlock()->getParentOp();
  auto parameter = dyn_cast<BlockArgument>(handle);
  if (!parameter || !parameter.getOwner()->isEntryBlock() ||
      !isa<func::FuncOp>(function) || !function->getParentOp())
    return sources;
  if (!calls) {
    calls.emplace();
    function->getParentOp()->walk(
        [&](func::CallOp call) { (*calls)[getCallee(call)].push_back(call); });
  }
  for (Operation *call : (*calls)[function])
    if (parameter.getArgNumber() < call->getNumOperands())
      sources.push_back(call->getOperand(parameter.getArgNumber()));
  return sources;
}

Role Handles::getRoleInCall(OpOperand &argument) {
  auto call = cast<func::CallOp>(argument.getOwner());
  auto callee =
      symbols.lookupNearestSymbolFrom<func::FuncOp>(call, call.getCalleeAttr());
  unsigned number = argument.getOperandNumber();
  if (!callee)
    return Role::ReadWrite;
  Role declared = callee.isExternal() ? Role::ReadWrite : Role::None;
  if (getHelperPipe(callee))
    declared = getDeclaredEffect(callee, number).value_or(Role::ReadWrite);
  if (callee.isExternal())
    return declared;
  // This entry stays if the tile escapes, and ends the search in a recursion.
  Value parameter = callee.getArgument(number);
  if (auto [entry, isNew] =
          parameterRoles.try_emplace(parameter, Role::ReadWrite);
      !isNew)
    return entry->second;
  bool isRead = reads(declared), isWritten = writes(declared);
  auto note = [&](Role role) {
    isRead |= reads(role);
    isWritten |= writes(role);
  };
  for (SmallVector<Value> names = {parameter}; !names.empty();) {
    for (OpOperand &use : names.pop_back_val().getUses()) {
      Operation *user = use.getOwner();
      Instruction op(user, chip, this);
      if (isa<func::CallOp>(user)) {
        note(getRoleInCall(use));
      } else if (user->getNumResults() && getDerivation(user->getResult(0))) {
        names.push_back(user->getResult(0));
      } else if (!op || isa<CopyHandleOp>(user) || op.spec().holdsAddresses ||
                 op.getBound()) {
        return Role::ReadWrite;
      } else {
        for (unsigned index = 0; index < op.numOperands(); ++index)
          if (llvm::is_contained(op.operand(index).values(), use.get()))
            note(op.role(index));
      }
    }
  }
  return parameterRoles[parameter] =
             isWritten ? (isRead ? Role::ReadWrite : Role::PartialWrite)
                       : (isRead ? Role::Read : Role::None);
}

/// Values with one owner get their sources on the same ways in.
static void *getMerger(Value value) {
  return value.getDefiningOp() ? static_cast<void *>(value.getDefiningOp())
                               : value.getParentBlock();
}

bool Handles::mayOverlap(Value a, Value b) {
  if (cast<TileBufType>(a.getType())->memory !=
      cast<TileBufType>(b.getType())->memory)
    return false;
  // Two handles, and how much further from the second `b` starts than `a` does
  // from the first.
  llvm::SmallSetVector<std::tuple<Value, Value, int64_t>, 4> pairs;
  pairs.insert({a, b, 0});
  constexpr unsigned maxPairs = 256;
  for (unsigned next = 0; next < std::min<size_t>(pairs.size(), maxPairs);
       ++next) {
    auto [x, y, shift] = pairs[next];
    auto meet = [&, shift = shift](int64_t distance) {
      return meetAt(a, b, distance + shift);
    };
    std::optional<Derivation> step = getDerivation(x);
    if (x == y || (step && step == getDerivation(y))) {
      if (meet(0))
        return true;
      continue;
    }
    Placement first = getPlacement(x), second = getPlacement(y);
    if (!first.offset || !second.offset) {
      if (first.root == second.root && !areApart(x, y) &&
          isa<TileBufType>(first.root.getType()))
        return true;
      // A computed place may be anywhere in its root, whatever the shift.
      for (auto [root, other] : {std::pair(first.root, y), {second.root, x}})
        if (!getPlacement(other).offset && isa<TileBufType>(root.getType()))
          for (Value source : getSources(root))
            if (isa<TileBufType>(source.getType()))
              pairs.insert({source, other, 0});
      continue;
    }
    if (std::optional<int64_t> distance = getDistance(x, y)) {
      if (meet(*distance))
        return true;
      continue;
    }
    shift += *second.offset - *first.offset;
    SmallVector<Value> left = getSources(first.root),
                       right = getSources(second.root);
    auto add = [&, shift = shift](Value p, Value q) {
      if (isa<TileBufType>(p.getType()) && isa<TileBufType>(q.getType()))
        pairs.insert({p, q, shift});
    };
    if (getMerger(first.root) == getMerger(second.root) &&
        left.size() == right.size()) {
      for (auto [p, q] : llvm::zip(left, right))
        add(p, q);
      continue;
    }
    for (Value source : left)
      add(source, second.root);
    for (Value source : left.empty() ? right : SmallVector<Value>())
      add(first.root, source);
  }
  return false;
}

//===----------------------------------------------------------------------===//
// Facts that pass through merges
//===----------------------------------------------------------------------===//

/// Finds a fact by `compute`, which asks for that of other values. A value that
/// the search has met before gives no fact, which ends cycles through loops.
template <typename Fact>
Fact Handles::search(
    Value value, DenseMap<Value, Fact> &known,
    function_ref<Fact(Value, function_ref<Fact(Value)>)> compute) {
  SmallPtrSet<Value, 8> met;
  auto visit = [&](auto &self, Value next) -> Fact {
    if (Fact fact = known.lookup(next); fact || !met.insert(next).second)
      return fact;
    Fact fact = compute(next, [&](Value other) { return self(self, other); });
    return fact ? known[next] = fact : fact;
  };
  return visit(visit, value);
}

template <typename Fact>
static Fact findFirst(ArrayRef<Value> sources, function_ref<Fact(Value)> ask) {
  for (Value source : sources)
    if (Fact fact = ask(source))
      return fact;
  return {};
}

static TileBufType getWindowStorage(TileBufType window, TileBufType parent) {
  bool wholeLines = parent->isRowMajor() ? window->cols == parent->cols
                                         : window->rows == parent->rows;
  if (wholeLines)
    return window;
  TileInfo info = window.getInfo();
  info.rows = parent->rows;
  info.cols = parent->cols;
  return TileBufType::get(window.getContext(), info);
}

TileBufType Handles::getStorageType(Value tile) {
  auto declared = cast<TileBufType>(tile.getType());
  if (tile.getDefiningOp<AllocTileOp>())
    return declared;
  TileBufType found = search<TileBufType>(
      tile, storageTypes, [](Value value, auto ask) -> TileBufType {
        auto type = cast<TileBufType>(value.getType());
        if (auto window = value.getDefiningOp<SubViewOp>()) {
          TileBufType parent = ask(window.getSource());
          return parent ? getWindowStorage(type, parent) : parent;
        }
        if (auto moved = value.getDefiningOp<TAssignOp>())
          return ask(moved.getSource());
        SmallVector<Value> sources = getIncomingValues(value);
        return sources.empty() ? type : findFirst(sources, ask);
      });
  return found ? found : declared;
}

TileBufType Handles::getPassedType(const Instruction &op, unsigned index) {
  Operand tile = op.operand(index);
  Adaptation adaptation = op.adaptation(index);
  if (!adaptation.isAlias())
    return getStorageType(tile.value());
  if (adaptation.kind == Adaptation::Like)
    return getPassedType(op, adaptation.model);
  TileInfo info = getStorageType(tile.value()).getInfo();
  if (adaptation.kind == Adaptation::Transposed) {
    info.cols = std::exchange(info.rows, tile->cols);
    info.blayout = BLayout::RowMajor;
    std::swap(info.validRows, info.validCols);
  } else if (adaptation.kind == Adaptation::Trimmed) {
    info.rows = tile->rows;
    info.cols = tile->rows == 1 ? tile->cols : info.cols;
  } else if (adaptation.kind == Adaptation::Unpadded) {
    info.pad = Pad::Null;
  } else if (adaptation.kind == Adaptation::AsBytes) {
    info.validCols = info.cols *= info.elementBytes();
    info.element = IntegerType::get(op->getContext(), 8, IntegerType::Unsigned);
  } else {
    info.validRows = info.validCols = ShapedType::kDynamic;
    if (adaptation.kind == Adaptation::TwoRows)
      info.rows = std::max<int64_t>(info.rows, 2);
  }
  return TileBufType::get(op->getContext(), info);
}

bool Handles::mayBePopped(Value tile) {
  auto mayPop = [&](Operation *user) {
    Instruction op(user, chip);
    return op ? op.spec().binding == Binding::FifoSlot
              : isa<func::CallOp>(user);
  };
  llvm::SmallSetVector<Value, 4> roots;
  roots.insert(getPlacement(tile).root);
  for (unsigned next = 0; next < roots.size(); ++next) {
    Value root = roots[next];
    if (root.getDefiningOp<DeclareTileOp>() && canMove(root) &&
        llvm::any_of(root.getUsers(), mayPop))
      return true;
    for (Value source : getSources(root))
      roots.insert(getPlacement(source).root);
  }
  return false;
}

Layout Handles::getLayout(Value view) {
  auto compute = [](Value value, auto ask) -> std::optional<Layout> {
    Attribute given = cast<ViewType>(value.getType()).getLayout();
    SmallVector<Value> sources = getIncomingValues(value);
    Operation *op = value.getDefiningOp();
    auto function =
        dyn_cast<func::FuncOp>(value.getParentBlock()->getParentOp());
    if (!given && op)
      given = op->getAttr("layout");
    else if (!given && function && sources.empty())
      given = function.getArgAttr(cast<BlockArgument>(value).getArgNumber(),
                                  layoutAttrName);
    if (const EnumCase *layout = findCase(enums::LayoutMode, given))
      return Layout(layout->value);
    if (auto window = dyn_cast_if_present<PartitionViewOp>(op))
      return ask(window.getSource());
    return sources.empty() ? Layout::ND : findFirst(sources, ask);
  };
  return search<std::optional<Layout>>(view, layouts, compute)
      .value_or(Layout::ND);
}

//===----------------------------------------------------------------------===//
// Valid shapes, and changes
//===----------------------------------------------------------------------===//

std::array<int64_t, 2> Handles::getExtents(Value tile) {
  auto type = cast<TileBufType>(tile.getType());
  std::array extents = {type->rows, type->cols};
  if (auto window = tile.getDefiningOp<SubViewOp>())
    for (auto [extent, size] : llvm::zip(extents, window.getSizes()))
      extent = std::min(extent, cast<IntegerAttr>(size).getInt());
  return extents;
}

std::array<ValidExtent, 2> Handles::getInitialValidShape(Value tile) {
  auto type = cast<TileBufType>(tile.getType());
  Operation *op = getObject(tile).getDefiningOp();
  if (auto slot = dyn_cast_if_present<MultiTileGetOp>(op))
    op = slot.getSource().getDefiningOp();
  std::array<Value, 2> given;
  bool startsWhole = isa_and_present<DeclareTileOp>(op);
  if (op)
    llvm::TypeSwitch<Operation *>(op)
        .Case<AllocTileOp, AllocMultiTileOp, SubViewOp>([&](auto maker) {
          given = {maker.getValidRow(), maker.getValidCol()};
          startsWhole = true;
        });
  auto resolve = [&](int64_t declared, Value value,
                     int64_t whole) -> ValidExtent {
    if (ShapedType::isStatic(declared))
      return {declared, value};
    if (!value && startsWhole)
      return {whole};
    return {getConstant(value), value};
  };
  return {resolve(type->validRows, given[0], type->rows),
          resolve(type->validCols, given[1], type->cols)};
}

std::array<std::optional<int64_t>, 2> Handles::getValidShape(Value tile) {
  auto type = cast<TileBufType>(tile.getType());
  if (type->validRows < 0 && type->validCols < 0 && canResize(tile))
    return {};
  auto [rows, cols] = getInitialValidShape(tile);
  return {rows.constant, cols.constant};
}

Handles::Changes Handles::getChanges(Value handle) {
  handle = getObject(handle);
  Changes found = getOwnChanges(handle);
  Block *block = handle.getParentBlock();
  if (isa<OpResult>(handle) || !isa<TileBufType>(handle.getType()) ||
      !block->isEntryBlock() || !isa<func::FuncOp>(block->getParentOp()))
    return found;
  // A caller may pass one tile for several parameters.
  std::pair key(block, handle.getType());
  if (!parameterChanges.contains(key)) {
    Changes all;
    for (Value other : block->getArguments()) {
      if (other.getType() != handle.getType())
        continue;
      all.moves += getOwnChanges(other).moves;
      all.resizes |= getOwnChanges(other).resizes;
    }
    parameterChanges[key] = all;
  }
  Changes all = parameterChanges.lookup(key);
  return {found.moves + all.moves, all.resizes};
}

Handles::Changes Handles::getOwnChanges(Value handle) {
  // An entry from the start also ends the search in a recursive function.
  if (auto [entry, isNew] = changes.try_emplace(handle); !isNew)
    return entry->second;
  Changes found;
  SmallVector<Value, 2> names = {handle};
  while (!names.empty()) {
    for (OpOperand &use : names.pop_back_val().getUses()) {
      Operation *user = use.getOwner();
      if (Instruction op{user, chip}) {
        if (op.getBound() == use.get())
          found.moves += user->getBlock() == handle.getParentBlock() &&
                                 op.spec().binding != Binding::Address
                             ? 1
                             : 2;
        found.resizes |= op.spec().resizes;
        if (isa<TAssignOp>(user))
          names.push_back(user->getResult(0));
        continue;
      }
      // Views go by value.
      auto call = dyn_cast<func::CallOp>(user);
      if (!call || !isa<TileBufType>(handle.getType()))
        continue;
      auto callee = cast_if_present<func::FuncOp>(getCallee(call));
      unsigned index = use.getOperandNumber();
      Changes inside = callee && index < callee.getNumArguments()
                           ? getOwnChanges(callee.getArgument(index))
                           : Changes{2, true};
      // Declared effects are all that external code does.
      Operation *declared =
          symbols.lookupNearestSymbolFrom(call, call.getCalleeAttr());
      if (!callee && ((declared && getHelperPipe(declared)) ||
                      getHelperPipe(call->getParentOfType<func::FuncOp>())))
        continue;
      found.moves += 2 * std::min(inside.moves, 1U);
      found.resizes |= inside.resizes;
    }
  }
  auto type = dyn_cast<TileBufType>(handle.getType());
  found.resizes &= type && ShapedType::isDynamic(type->validRows) &&
                   ShapedType::isDynamic(type->validCols);
  return changes[handle] = found;
}
