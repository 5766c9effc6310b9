//===- Survey.cpp - Where the tiles of a function may move ----------------===//
//
// A memory is closed as a whole by any access whose bytes the IR does not show,
// since that access may meet any tile.
//
//===----------------------------------------------------------------------===//

#include "Survey.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "pto/Analysis/CallGraph.h"
#include "pto/Analysis/Linear.h"
#include "pto/Dialect/Attributes.h"
#include "pto/Dialect/HandleOps.h"
#include "pto/Dialect/Scalars.h"
#include "pto/Dialect/SyncInfo.h"
#include "pto/Transforms/Reservations.h"
#include "llvm/ADT/SmallSet.h"

using namespace mlir;
using namespace mlir::pto;
using namespace mlir::pto::optimise;

static constexpr Memory movableMemories[] = {
    Memory::Vec, Memory::Mat, Memory::Left, Memory::Right, Memory::Acc};

namespace {
struct Cause {
  Operation *op = nullptr;
  const char *text = "";
};

struct Facts {
  Room room;
  std::array<Cause, numMemories> causes = {};
  SmallVector<std::pair<Operation *, Allocation>, 0> allocations = {};
  /// Those in which it, or a callee, may touch more than its parameters.
  MemorySet used;
  bool usesSimt = false;
  /// Where it, or a callee, awaits a signal from another core.
  Operation *await = nullptr;

  void close(Memory memory, Operation *op, const char *text) {
    used.set(unsigned(memory));
    if (!causes[unsigned(memory)].op)
      causes[unsigned(memory)] = {op, text};
  }
  void closeAll(Operation *op, const char *text) {
    for (Memory memory : movableMemories)
      close(memory, op, text);
  }
};

class Surveyor {
public:
  Surveyor(ModuleOp module, unsigned level)
      : module(module), level(level), chip(getChip(module)), handles(chip) {}

  DenseMap<StringAttr, Room> run();

private:
  void visit(Operation *op, Facts &facts);
  void visitCall(func::CallOp call, Facts &facts);
  void visitTiles(const Instruction &op, Facts &facts);
  void visitFifo(Operation *op, const FifoInfo &fifo, Facts &facts);
  void visitWindow(Value tile, const Derivation &window, Facts &facts);
  void conclude(func::FuncOp function, Facts &facts);

  ModuleOp module;
  unsigned level;
  LinearForms forms{/*optimistic=*/false};
  const Chip &chip;
  Handles handles;
  SymbolTableCollection symbols;
  llvm::MapVector<Operation *, Facts> functions;
  /// A call of each function that has any.
  DenseMap<Operation *, Operation *> calls;
  /// An op that touches each memory from the other kind of core.
  std::array<Operation *, numMemories> crossings = {};
  /// The kinds of core that have tiles.
  llvm::SmallSet<Core, 2> owners;
};
} // namespace

static void reserve(ReserveBufferOp op, const Chip &chip, Facts &facts) {
  Instruction buffer(op, chip);
  auto memory = unsigned(buffer.attr("location").as<Memory>());
  int64_t base = buffer.attr("base").value();
  facts.room.reserved[memory].push_back(
      {base, base + buffer.attr("size").value()});
  facts.used.set(memory);
}

void Surveyor::visitFifo(Operation *op, const FifoInfo &fifo, Facts &facts) {
  for (auto [direction, memory] :
       {std::pair(FifoInfo::cubeToVector, Memory::Vec),
        std::pair(FifoInfo::vectorToCube, Memory::Mat)}) {
    Value buffer =
        fifo.directions & direction ? fifo.getBuffer(memory) : Value();
    if (!buffer)
      continue;
    std::optional<int64_t> base = getConstant(buffer);
    if (ReserveBufferOp reservation = findReservation(buffer, symbols)) {
      reserve(reservation, chip, facts);
      base = Instruction(reservation, chip).attr("base").value();
    }
    facts.used.set(unsigned(memory));
    if (base)
      facts.room.reserved[unsigned(memory)].push_back(
          {*base, *base + fifo.slotBytes * fifo.localSlots});
    else
      facts.close(memory, op, "the address of this pipe's slots is computed");
  }
}

void Surveyor::visitCall(func::CallOp call, Facts &facts) {
  auto callee =
      symbols.lookupSymbolIn<func::FuncOp>(module, call.getCalleeAttr());
  calls.try_emplace(callee, call);
  if (callee.isExternal()) {
    if (!getHelperPipe(callee) &&
        !getHelperPipe(call->getParentOfType<func::FuncOp>()))
      facts.closeAll(call, "this external function may touch any of them");
    return;
  }
  const Facts &inner = functions.find(callee)->second;
  facts.usesSimt |= inner.usesSimt;
  if (inner.await)
    facts.await = call;
  for (Memory memory : movableMemories)
    if (inner.used[unsigned(memory)])
      facts.close(memory, call, "the callee may share bytes with them");
  for (Type type : call.getResultTypes())
    if (auto tile = dyn_cast<TileBufType>(type))
      facts.close(tile->memory, call, "this call returns a tile");
}

bool optimise::isSuspect(const Instruction &op) {
  bool hasWarned = false;
  ScopedDiagnosticHandler listener(op->getContext(),
                                   [&](Diagnostic &) { hasWarned = true; });
  (void)op.verify();
  return hasWarned ||
         llvm::any_of(llvm::seq(op.numOperands()), [&](unsigned index) {
           Adaptation adaptation = op.adaptation(index);
           return adaptation.kind != Adaptation::None &&
                  adaptation.kind != Adaptation::CopyIfLive &&
                  !adaptation.isAlias();
         });
}

void Surveyor::visitTiles(const Instruction &op, Facts &facts) {
  SmallVector<TileBufType, 4> tiles;
  for (Type type : op->getOperandTypes())
    if (auto tile = dyn_cast<TileBufType>(type))
      tiles.push_back(tile);
  if (tiles.empty())
    return;
  Operation *at = op.getOperation();
  const char *cause =
      op.spec().holdsAddresses ? "this op keeps the address of one"
      : op.spec().binding == Binding::Address ? "this op moves one"
      : isSuspect(op) ? "this op has a warning, and may touch other bytes"
                      : nullptr;
  std::optional<Core> core = op.pipes().empty() ? std::nullopt : getCore(at);
  for (TileBufType tile : tiles) {
    if (cause)
      facts.close(tile->memory, at, cause);
    if (tile->isMxScale())
      for (Memory memory : {Memory::Left, Memory::Right})
        facts.close(memory, at, "their addresses decide those of MX scales");
    if (getOwner(tile->memory) != core.value_or(getOwner(tiles[0]->memory)))
      crossings[unsigned(tile->memory)] = at;
  }
}

/// Where the input chooses the addresses, it also knows what lies beside a
/// tile.
void Surveyor::visitWindow(Value tile, const Derivation &window, Facts &facts) {
  if (level == 3 && !window.isSlot &&
      !llvm::all_of(window.terms, [&](const Derivation::Term &term) {
        return Interval{0, term.limit - 1}.contains(
            forms.get(term.index).range);
      }))
    facts.close(cast<TileBufType>(tile.getType())->memory, tile.getDefiningOp(),
                "nothing shows that this window starts within its tile; clamp "
                "its offsets");
}

void Surveyor::visit(Operation *op, Facts &facts) {
  for (Region &region : op->getRegions())
    if (!region.empty() && !region.hasOneBlock())
      facts.closeAll(op, "this op has unstructured branches");
  for (Value value : llvm::concat<Value>(op->getOperands(), op->getResults()))
    if (PtrType pointer = asPointer(value.getType());
        pointer && pointer.getMemory() > Memory::GM)
      facts.close(pointer.getMemory(), op, "this pointer may reach any");
  if (auto call = dyn_cast<func::CallOp>(op))
    return visitCall(call, facts);
  Instruction instruction(op, chip, &handles);
  if (!instruction)
    return;
  if (isLocalSync(instruction.sync()) &&
      instruction.sync() != SyncKind::Barrier)
    facts.closeAll(op, "the function sets its own flags");
  if (int64_t bytes = instruction.spec().fixedScratchBytes) {
    facts.room.reserved[unsigned(Memory::Vec)].push_back({0, bytes});
    facts.used.set(unsigned(Memory::Vec));
  }
  facts.usesSimt |= instruction.spec().usesSimt(instruction);
  if (instruction.sync() == SyncKind::Await &&
      llvm::all_of(op->getOperandTypes(), std::mem_fn(&Type::isIntOrIndex)))
    facts.await = op;
  visitTiles(instruction, facts);
  if (auto reservation = dyn_cast<ReserveBufferOp>(op))
    return reserve(reservation, chip, facts);
  if (op->getNumResults() != 1)
    return;
  if (std::optional<Allocation> made =
          handles.getAllocation(op->getResult(0))) {
    facts.allocations.emplace_back(op, *made);
    facts.used.set(unsigned(made->tile->memory));
    owners.insert(getOwner(made->tile->memory));
  } else if (auto window = handles.getDerivation(op->getResult(0))) {
    visitWindow(op->getResult(0), *window, facts);
  } else if (auto fifo = FifoInfo::get(op->getResult(0), chip)) {
    visitFifo(op, *fifo, facts);
  }
}

/// The planner leaves any other tile at address 0.
static bool mayBeTouched(Value tile, const Chip &chip) {
  return llvm::any_of(tile.getUsers(), [&](Operation *user) {
    Instruction op(user, chip);
    return !op || user->getNumResults() ||
           llvm::any_of(llvm::seq(op.numOperands()), [&](unsigned index) {
             return op.role(index) != Role::None &&
                    llvm::is_contained(op.operand(index).values(), tile);
           });
  });
}

void Surveyor::conclude(func::FuncOp function, Facts &facts) {
  Room &room = facts.room;
  if (Operation *call = calls.lookup(function))
    facts.closeAll(call, "this caller may share bytes with them");
  for (Type type : llvm::concat<const Type>(function.getArgumentTypes(),
                                            function.getResultTypes()))
    if (isa<TileBufType, MultiTileBufType>(type))
      facts.closeAll(function, "tiles pass into or out of the function");
  MemorySet hasTiles;
  for (auto &[op, made] : facts.allocations) {
    Memory memory = made.tile->memory;
    hasTiles.set(unsigned(memory));
    std::optional<int64_t> address = getConstant(made.address);
    if (!address || *address < 0 || *address > chip[memory].bytes)
      facts.close(memory, op, "the address of this one is computed");
    else if (handles.canMove(op->getResult(0)))
      facts.close(memory, op, "this one is moved");
    else if (mayBeTouched(op->getResult(0), chip) &&
             llvm::any_of(
                 room.reserved[unsigned(memory)], [&](ByteRange range) {
                   return range.overlaps({*address, *address + made.bytes});
                 }))
      facts.close(memory, op, "this one lies in reserved bytes");
  }
  // The code of the other kind of core is then in another file.
  if (facts.await && owners.size() == 1 && level == 3 && chip.hasDirectFifos)
    for (Memory memory : {Memory::Vec, Memory::Mat})
      facts.close(memory, facts.await,
                  "the core that this op awaits may write them");
  for (Memory memory : movableMemories) {
    auto index = unsigned(memory);
    if (crossings[index])
      facts.close(memory, crossings[index], "another core touches them here");
    room.capacities[index] = memory != Memory::Vec ? chip[memory].plannableBytes
                             : facts.usesSimt      ? chip.simtVecBytes[0]
                                                   : chip.frontEndVecBytes;
    auto [op, text] = facts.causes[index];
    room.open[index] = hasTiles[index] && !op;
    if (hasTiles[index] && op)
      room.obstacles.push_back(
          {op->getLoc(),
           ("the " + enums::MemoryMode[memory].spelling + " tiles of @" +
            function.getName() + " stay where they are, since " + text)
               .str()});
  }
}

DenseMap<StringAttr, Room> Surveyor::run() {
  for (func::FuncOp function : getCalleesFirst(module)) {
    Facts facts;
    function.walk<WalkOrder::PreOrder>(
        [&](Operation *op) { visit(op, facts); });
    functions[function] = std::move(facts);
  }
  DenseMap<StringAttr, Room> rooms;
  for (auto &[op, facts] : functions) {
    if (facts.allocations.empty())
      continue;
    auto function = cast<func::FuncOp>(op);
    conclude(function, facts);
    rooms[function.getSymNameAttr()] = std::move(facts.room);
  }
  return rooms;
}

DenseMap<StringAttr, Room> optimise::survey(ModuleOp module, unsigned level) {
  return Surveyor(module, level).run();
}
