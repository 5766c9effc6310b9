//===- AdaptOperands.cpp - Spare tiles that work round the library --------===//

#include "pto/Transforms/Transforms.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "pto/Analysis/Liveness.h"
#include "pto/Dialect/Attributes.h"
#include "pto/Dialect/HandleOps.h"
#include "pto/Dialect/Handles.h"
#include "pto/Dialect/MoveOps.h"
#include "pto/Naming/Hints.h"

using namespace mlir;
using namespace mlir::pto;

namespace {

/// One operand of one op, and what it needs.
struct Repair {
  Operation *op;
  unsigned index;
  Adaptation adaptation;
};

/// Tells whether a tile's contents may be read after an op.
class LaterReads {
public:
  LaterReads(func::FuncOp function, Handles &handles)
      : liveness(function, handles), handles(handles) {
    for (auto [index, step] : llvm::enumerate(liveness.steps))
      steps[step.op] = index;
    for (const Root &root : liveness.roots) {
      if (root.buffer < 0)
        continue;
      buffers[root.value] = &liveness.buffers[root.buffer];
      if (std::optional<int64_t> address = getAddress(root.value))
        byAddress[*address].push_back(root.value);
    }
  }

  bool isRead(Value tile, Operation *op) {
    Value root = handles.getPlacement(tile).root;
    unsigned before = 2 * steps.at(op);
    if (!buffers.contains(root) || isLive(root, before + 1, before + 2))
      return true;
    // At level 3, another allocation may name the same bytes.
    constexpr size_t maxAliases = 256;
    std::optional<int64_t> address = getAddress(root);
    return address &&
           llvm::any_of(ArrayRef(byAddress[*address]).take_front(maxAliases),
                        [&](Value other) {
                          return handles.shareAddress(root, other) &&
                                 isLive(other, before, before + 2);
                        });
  }

private:
  std::optional<int64_t> getAddress(Value root) {
    return root.getDefiningOp<AllocTileOp>() ? handles.getFixedAddress(root)
                                             : std::nullopt;
  }
  /// Whether one span of `root` holds both points.
  bool isLive(Value root, unsigned from, unsigned to) const {
    const auto &live = buffers.at(root)->live;
    const Span *span =
        llvm::partition_point(live, [&](Span each) { return each.end < to; });
    return span != live.end() && span->begin <= from;
  }

  Liveness liveness;
  Handles &handles;
  DenseMap<Operation *, unsigned> steps;
  DenseMap<Value, const Buffer *> buffers;
  DenseMap<int64_t, SmallVector<Value, 1>> byAddress;
};

} // namespace

/// A new tile with the type and the valid shape of `like`.
static Value allocateLike(OpBuilder &builder, Location loc, Value like,
                          Handles &handles) {
  auto type = cast<TileBufType>(like.getType());
  std::array<Value, 2> valid;
  Operation *query = nullptr;
  for (auto [axis, known] : llvm::enumerate(handles.getValidShape(like))) {
    if (ShapedType::isStatic(axis ? type->validCols : type->validRows))
      continue;
    if (!known && !query)
      query = GetValidShapeOp::create(builder, loc, builder.getIndexType(),
                                      builder.getIndexType(), like);
    valid[axis] = known ? arith::ConstantIndexOp::create(builder, loc, *known)
                        : Value(query->getResult(axis));
  }
  return AllocTileOp::create(builder, loc, type, Value(), valid[0], valid[1]);
}

/// `tile`, with `valid` rows and columns.
static Value withValidShape(OpBuilder &builder, Operation *op, Value tile,
                            std::array<int64_t, 2> valid) {
  TileInfo info = cast<TileBufType>(tile.getType()).getInfo();
  info.validRows = valid[0];
  info.validCols = valid[1];
  auto type = TileBufType::get(tile.getContext(), info);
  if (type == tile.getType())
    return tile;
  Value zero = arith::ConstantIndexOp::create(builder, op->getLoc(), 0);
  return SubViewOp::create(builder, deriveLocation(op, tile, "all"), type, tile,
                           {zero, zero}, Value(), Value(),
                           builder.getI64ArrayAttr(valid));
}

static void useSpareTile(const Instruction &op, unsigned index,
                         Adaptation::Kind kind, Handles &handles) {
  PTODialect::require<GetValidShapeOp, SubViewOp, TMovOp>(op->getContext());
  OpOperand &operand =
      op->getOpOperand(op.operand(index).values().getBeginOperandIndex());
  Value given = operand.get();
  OpBuilder builder(op.getOperation());
  Location loc = deriveLocation(op.getOperation(), given, "spare");
  if (kind == Adaptation::Enlarged)
    return operand.set(AllocTileOp::create(
        builder, loc, op.spec().getScratchType(op), Value(), Value(), Value()));
  Value spare = allocateLike(builder, loc, given, handles);
  operand.set(spare);
  auto copy = [&](Value from, Value to) {
    TMovOp::create(builder, op->getLoc(), from, to, Value(), Value());
  };
  if (kind == Adaptation::CompactWhole) {
    std::array extents = Handles::getExtents(given);
    bool hasAllRows = handles.getValidShape(given)[0] == extents[0];
    given = withValidShape(builder, op.getOperation(), given, extents);
    spare = withValidShape(builder, op.getOperation(), spare, extents);
    // The op may leave the other rows as they are.
    if (!hasAllRows)
      copy(given, spare);
  }
  if (kind != Adaptation::Compact && kind != Adaptation::CompactWhole)
    return copy(given, spare);
  builder.setInsertionPointAfter(op.getOperation());
  copy(spare, given);
}

/// Possible only where no other value would have to change its type too.
static bool giveWholeBoxes(Value tile, const Chip &chip) {
  if (!tile.getDefiningOp<AllocTileOp>() ||
      !llvm::all_of(tile.getUsers(), [](Operation *user) {
        return isa<SpecOpInterface>(user) &&
               llvm::none_of(user->getResultTypes(),
                             llvm::IsaPred<TileBufType>);
      }))
    return false;
  TileInfo info = cast<TileBufType>(tile.getType()).getInfo();
  info.rows = llvm::alignTo(info.rows, info.getBoxShape()[0]);
  Type given = tile.getType();
  tile.setType(TileBufType::get(tile.getContext(), info));
  if (llvm::all_of(tile.getUsers(), [&](Operation *user) {
        return succeeded(
            Instruction(user, chip).verify(Instruction::Report::Nothing));
      }))
    return true;
  tile.setType(given);
  return false;
}

static SmallVector<Repair> findRepairs(func::FuncOp function, const Chip &chip,
                                       Handles &handles) {
  SmallVector<Repair> repairs;
  std::optional<LaterReads> later;
  function.walk([&](Operation *operation) {
    Instruction op(operation, chip, &handles);
    if (!op || !op.spec().hasAdaptations)
      return;
    for (unsigned index = 0; index < op.numOperands(); ++index) {
      Adaptation adaptation = op.adaptation(index);
      if (adaptation.kind == Adaptation::None || adaptation.isAlias())
        continue;
      if (adaptation.kind == Adaptation::CopyIfLive) {
        if (!later)
          later.emplace(function, handles);
        if (!later->isRead(op.operand(index).value(), operation))
          continue;
      }
      repairs.push_back({operation, index, adaptation});
    }
  });
  return repairs;
}

/// What the author can do where ptoas may not allocate.
static StringRef getRemedy(Adaptation::Kind kind) {
  switch (kind) {
  case Adaptation::WholeBoxes:
    return "give it 16 rows, of which one is valid";
  case Adaptation::Enlarged:
    return "pass a larger tile, as ptoas does below --pto-level=level3";
  case Adaptation::Copy:
  case Adaptation::CopyIfLive:
    return "pass a copy, as ptoas does below --pto-level=level3";
  default:
    return "pass a tile of its own, as ptoas does below --pto-level=level3";
  }
}

void pto::adaptOperands(ModuleOp module, unsigned level) {
  const Chip &chip = getChip(module);
  Handles handles(chip);
  for (auto function : module.getOps<func::FuncOp>()) {
    if (function.isExternal())
      continue;
    for (auto [operation, index, adaptation] :
         findRepairs(function, chip, handles)) {
      Instruction op(operation, chip, &handles);
      Operand operand = op.operand(index);
      bool needsBoxes = adaptation.kind == Adaptation::WholeBoxes;
      if (level < 3 && !needsBoxes) {
        useSpareTile(op, index, adaptation.kind, handles);
        continue;
      }
      if (level < 3 && giveWholeBoxes(operand.value(), chip))
        continue;
      emitWarning(op->getLoc())
          << "'" << op->getName() << "' op cannot take " << operand.name()
          << " : " << operand.type() << " as it stands, since pto-isa "
          << adaptation.cause
          << (adaptation.kind == Adaptation::CopyIfLive
                  ? ", and it may be read later"
                  : "")
          << "; " << getRemedy(adaptation.kind);
    }
  }
}
