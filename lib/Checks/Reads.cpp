//===- Reads.cpp - Reads of tiles that nothing has written ----------------===//
//
// One walk in program order notes the bytes that may have been written. A read
// is reported if none of its bytes can have been, the first time that it runs.
// Where a loop may skip the read, the rest of that loop counts as earlier.
//
//===----------------------------------------------------------------------===//

#include "pto/Checks/Checks.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "pto/Analysis/FlowGraph.h"
#include "pto/Dialect/Attributes.h"
#include "pto/Dialect/HandleOps.h"
#include "pto/Dialect/Handles.h"
#include "pto/Dialect/PipeOps.h"
#include "pto/Dialect/Scalars.h"
#include "pto/Dialect/SyncInfo.h"
#include "pto/Dialect/ValueFlow.h"
#include "llvm/ADT/EquivalenceClasses.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace mlir::pto;

namespace {
/// Bytes of an allocation, or of a memory if addresses are given.
struct Bytes {
  std::pair<Value, unsigned> space;
  int64_t begin = 0, end = INT64_MAX;
};

struct Write {
  int64_t begin, end;
  /// The count of writes until this one; 0 if it precedes every read.
  unsigned time;
};

struct Read {
  Operation *op;
  Value tile;
  /// Those of each tile that it may be.
  SmallVector<Bytes, 1> bytes;
  /// The loop at whose end it is judged.
  Operation *loop;
};

class ReadCheck {
public:
  ReadCheck(const Chip &chip, Handles &handles, bool hasAddresses)
      : chip(chip), handles(handles), hasAddresses(hasAddresses) {}

  void run(func::FuncOp function);

private:
  /// None unless `tile` derives from an allocation that stays in a known place.
  std::optional<Bytes> locate(Value tile);
  /// The roots that `root` merges, directly or not, or else just itself.
  SmallVector<Value, 1> getOrigins(Value root);
  Bytes getMemory(Memory memory) const { return {{Value(), unsigned(memory)}}; }
  bool isVisible(unsigned time) const;
  bool mayBeWritten(const Bytes &bytes);
  bool mayBeWritten(ArrayRef<Bytes> choices);
  void write(const Bytes &bytes, bool isEarly = false);
  void write(Value tile);
  void read(Operation *op, Value tile);
  void judge(const Read &read);
  Operation *findSkippingLoop(Operation *op, Value tile);

  void prepare(const Instruction &op);
  void visit(const Instruction &op);
  void visit(func::CallOp call);
  void visit(Operation *op);

  const Chip &chip;
  Handles &handles;
  bool hasAddresses;
  /// Allocations that the planner will give one address.
  llvm::EquivalenceClasses<Value> tied;
  DenseMap<std::pair<Value, unsigned>, SmallVector<Write, 1>> written;
  unsigned now = 0;
  /// The times of the sides of open branches that were not taken, in order.
  SmallVector<std::pair<unsigned, unsigned>> hidden;
  SmallVector<Read> postponed;
  /// Whether something may have written what the walk cannot see.
  bool isLost = false;
};
} // namespace

std::optional<Bytes> ReadCheck::locate(Value tile) {
  Placement placement = handles.getPlacement(tile);
  std::optional<Allocation> made = handles.getAllocation(placement.root);
  if (!made || !placement.isStable || handles.canMove(placement.root))
    return std::nullopt;
  Bytes bytes = {{placement.root, 0}, 0, made->bytes};
  if (tied.contains(placement.root))
    return Bytes{{tied.getLeaderValue(placement.root), 0}};
  if (placement.offset) {
    bytes.begin = *placement.offset;
    if (isa<TileBufType>(tile.getType()))
      bytes.end = bytes.begin + handles.getStorageType(tile)->bytes();
  }
  if (!hasAddresses)
    return bytes;
  std::optional<int64_t> base = getConstant(made->address);
  if (!base)
    return std::nullopt;
  return Bytes{getMemory(made->tile->memory).space, *base + bytes.begin,
               *base + std::min(bytes.end, made->bytes)};
}

SmallVector<Value, 1> ReadCheck::getOrigins(Value root) {
  if (handles.getAllocation(root))
    return {root};
  // This keeps the time linear, and only loses warnings.
  constexpr unsigned maxRoots = 64;
  SmallVector<Value, 1> origins;
  llvm::SmallSetVector<Value, 4> roots;
  roots.insert(root);
  for (unsigned next = 0; next < roots.size() && !isLost; ++next) {
    SmallVector<Value> sources = getIncomingValues(roots[next]);
    if (sources.empty() || handles.canMove(roots[next]))
      origins.push_back(roots[next]);
    for (Value source : sources)
      roots.insert(handles.getPlacement(source).root);
    isLost |= roots.size() > maxRoots;
  }
  return origins;
}

bool ReadCheck::isVisible(unsigned time) const {
  const auto *side = llvm::partition_point(
      hidden, [&](auto times) { return times.second < time; });
  return side == hidden.end() || time <= side->first;
}

bool ReadCheck::mayBeWritten(const Bytes &bytes) {
  return isLost ||
         llvm::any_of(llvm::reverse(written[bytes.space]), [&](Write write) {
           return write.begin < bytes.end && bytes.begin < write.end &&
                  isVisible(write.time);
         });
}

bool ReadCheck::mayBeWritten(ArrayRef<Bytes> choices) {
  return llvm::any_of(choices,
                      [&](const Bytes &bytes) { return mayBeWritten(bytes); });
}

void ReadCheck::write(const Bytes &bytes, bool isEarly) {
  SmallVector<Write, 1> &list = written[bytes.space];
  if (llvm::any_of(list, [&](Write write) {
        return write.begin <= bytes.begin && bytes.end <= write.end &&
               isVisible(write.time);
      }))
    return;
  // This keeps the time linear, and only loses warnings.
  constexpr size_t maxWrites = 256;
  if (list.size() == maxWrites)
    list = {{0, INT64_MAX, 0}};
  list.push_back({bytes.begin, bytes.end, isEarly ? 0 : ++now});
}

void ReadCheck::write(Value tile) {
  if (std::optional<Bytes> bytes = locate(tile))
    return write(*bytes);
  for (Value root : getOrigins(handles.getPlacement(tile).root)) {
    if (std::optional<Bytes> bytes = locate(root))
      write(*bytes);
    else if (hasAddresses)
      write(getMemory(cast<TileBufType>(tile.getType())->memory));
    // A parameter or a popped tile lies apart from the planned ones.
    else if (handles.getAllocation(root))
      write(Bytes{{root, 0}});
  }
}

static bool alwaysRuns(Operation *op) {
  auto loop = dyn_cast<scf::ForOp>(op);
  std::optional<APInt> trips = loop ? loop.getStaticTripCount() : std::nullopt;
  return trips ? !trips->isZero() : getSectionCore(op).has_value();
}

/// The outermost loop in which a trip may skip `op`, and a later trip still see
/// the same tile; null if there is none.
Operation *ReadCheck::findSkippingLoop(Operation *op, Value tile) {
  Value root = handles.getPlacement(tile).root;
  Block *home =
      hasAddresses || tied.contains(root) || !handles.getAllocation(root)
          ? nullptr
          : root.getParentBlock();
  Operation *found = nullptr;
  bool maySkip = false;
  for (; op->getBlock() != home && !isa<func::FuncOp>(op);
       op = op->getParentOp()) {
    Operation *parent = op->getParentOp();
    if (!op->getParentRegion()->hasOneBlock() ||
        (maySkip && isa<LoopLikeOpInterface>(parent)))
      found = parent;
    maySkip |= !alwaysRuns(parent);
  }
  return found;
}

void ReadCheck::judge(const Read &read) {
  if (mayBeWritten(read.bytes))
    return;
  emitWarning(read.op->getLoc())
      << "'" << read.op->getName() << "' op reads " << describeValue(read.tile)
      << (hasAddresses ? ", whose bytes" : ", which")
      << " nothing has written; load or fill it first";
  // One warning is enough for these bytes.
  for (const Bytes &bytes : read.bytes)
    write(bytes, /*isEarly=*/true);
}

void ReadCheck::read(Operation *op, Value tile) {
  Value root = handles.getPlacement(tile).root;
  Read read = {op, tile, {}, nullptr};
  for (Value origin : getOrigins(root)) {
    Value each = origin == root ? tile : origin;
    std::optional<Bytes> bytes = locate(each);
    if (!bytes || mayBeWritten(*bytes))
      return;
    // A tile with no valid elements is not read at all.
    for (Value handle : {tile, each})
      if (isa<TileBufType>(handle.getType()) &&
          llvm::is_contained(handles.getValidShape(handle), 0))
        return;
    read.bytes.push_back(*bytes);
  }
  if (read.bytes.empty())
    return;
  read.loop = findSkippingLoop(op, tile);
  if (read.loop)
    postponed.push_back(read);
  else
    judge(read);
}

/// Notes what holds wherever in the function `op` stands.
void ReadCheck::prepare(const Instruction &op) {
  if (auto [from, to] = op.getTied(); from >= 0 && !hasAddresses) {
    Value a = handles.getPlacement(op.operand(from).value()).root,
          b = handles.getPlacement(op.operand(to).value()).root;
    if (a != b)
      for (Value root : {a, b})
        for (Value origin : getOrigins(root))
          tied.unionSets(a, origin);
  }
  if (isa<ReserveBufferOp>(op.getOperation()) && hasAddresses) {
    Bytes bytes = getMemory(op.attr("location").as<Memory>());
    bytes.begin = op.attr("base").value();
    bytes.end = bytes.begin + op.attr("size").value();
    write(bytes, /*isEarly=*/true);
  }
}

void ReadCheck::visit(const Instruction &op) {
  isLost |= op.sync() == SyncKind::Await;
  if (op.sync() == SyncKind::Pop && hasAddresses) {
    Memory memory = op.operand("entry").memory();
    auto fifo = FifoInfo::get(op.operand("pipe").value(), chip);
    // Slots in a reserved buffer count already.
    if (fifo && fifo->getBuffer(memory) &&
        fifo->getBuffer(memory).getDefiningOp<ReserveBufferOp>())
      return;
  }
  SmallVector<Value, 2> results;
  size_t before = postponed.size();
  for (unsigned index = 0; index < op.numOperands(); ++index) {
    Operand operand = op.operand(index);
    if (!operand.isTile()) {
      if (PtrType pointer = operand ? asPointer(operand.type()) : PtrType();
          pointer && pointer.getMemory() > Memory::GM && hasAddresses)
        write(getMemory(pointer.getMemory()));
      continue;
    }
    Role role = op.role(index);
    for (Value tile : operand.values()) {
      if (reads(role) && !op.onlyTies())
        read(op.getOperation(), tile);
      if ((writes(role) && !op.onlyTies()) || op.spec().holdsAddresses)
        results.push_back(tile);
    }
  }
  // What an op writes over its own source counts only once that is judged.
  for (Value tile : results) {
    std::optional<Bytes> bytes = locate(tile);
    if (!bytes || llvm::none_of(ArrayRef(postponed).drop_front(before),
                                [&](const Read &read) {
                                  const Bytes &source = read.bytes.front();
                                  return read.bytes.size() == 1 &&
                                         source.space == bytes->space &&
                                         source.begin <= bytes->begin &&
                                         bytes->end <= source.end;
                                }))
      write(tile);
  }
}

/// A callee may write before it reads, and at given addresses anywhere.
void ReadCheck::visit(func::CallOp call) {
  isLost |= hasAddresses;
  SmallVector<Value, 2> sources;
  for (OpOperand &argument : call->getOpOperands()) {
    if (!isa<TileBufType>(argument.get().getType()))
      continue;
    if (Role role = handles.getRoleInCall(argument); writes(role))
      write(argument.get());
    else if (reads(role))
      sources.push_back(argument.get());
  }
  for (Value tile : sources)
    read(call, tile);
}

void ReadCheck::visit(Operation *op) {
  if (Instruction instruction{op, chip, &handles})
    visit(instruction);
  else if (auto call = dyn_cast<func::CallOp>(op))
    visit(call);
  if (!op->getNumRegions())
    return;
  size_t before = postponed.size();
  unsigned start = now;
  for (Region &region : op->getRegions()) {
    if (neverRuns(region))
      continue;
    if (isChoice(op))
      hidden.push_back({start, now});
    for (Operation &nested : region.getOps())
      visit(&nested);
    if (isChoice(op))
      hidden.pop_back();
  }
  auto *kept = postponed.begin() + before;
  for (const Read &read : ArrayRef(postponed).drop_front(before)) {
    if (read.loop == op)
      judge(read);
    else
      *kept++ = read;
  }
  postponed.erase(kept, postponed.end());
}

void ReadCheck::run(func::FuncOp function) {
  function.walk([&](Operation *op) {
    if (Instruction instruction{op, chip})
      prepare(instruction);
  });
  // What is tied to a parameter, or to a popped or returned tile, has its
  // value.
  for (const auto *member : tied)
    if (Value root = member->getData();
        !handles.getAllocation(root) && getIncomingValues(root).empty())
      write(Bytes{{tied.getLeaderValue(root), 0}}, /*isEarly=*/true);
  visit(function.getOperation());
}

void pto::checkReads(ModuleOp module, unsigned level) {
  const Chip &chip = getChip(module);
  Handles handles(chip);
  DenseSet<StringAttr> called;
  if (level == 3 && !llvm::hasSingleElement(module.getOps()))
    module.walk([&](func::CallOp call) {
      called.insert(call.getCalleeAttr().getAttr());
    });
  for (auto function : module.getOps<func::FuncOp>()) {
    // At given addresses, a helper may find what its caller has left.
    if (level == 3 &&
        (function.isPrivate() || called.contains(function.getSymNameAttr()) ||
         llvm::any_of(function.getArgumentTypes(), llvm::IsaPred<TileBufType>)))
      continue;
    ReadCheck(chip, handles, level == 3).run(function);
  }
}
