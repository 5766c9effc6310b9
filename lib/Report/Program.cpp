//===- Program.cpp - The ops, loops and branches that a report shows ------===//

#include "Json.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "pto/Analysis/CallGraph.h"
#include "pto/Dialect/Attributes.h"
#include "pto/Dialect/Handles.h"
#include "pto/Dialect/SyncInfo.h"
#include "pto/Naming/Hints.h"
#include "pto/Report/Report.h"
#include "pto/Transforms/Reservations.h"

using namespace mlir;
using namespace mlir::pto;
namespace json = llvm::json;

namespace {
/// Lists the ops of a function in order, and its regions as ranges of them.
struct OpList {
  void addOp(Operation *op);
  void addValue(Value value);
  void addRegions(Operation *op, unsigned depth);

  json::Array findTiles(Value handle);
  json::Array listAccesses(const Instruction &op);
  json::Value describeFifo(const Instruction &op);

  const Chip &chip;
  Handles &handles;
  SymbolTableCollection &symbols;
  DenseMap<Location, unsigned> &tileIds;
  json::Array ops = {}, values = {}, regions = {};
};
} // namespace

/// The ids of the tiles whose bytes `handle` may name, through views and merges
/// within its function.
json::Array OpList::findTiles(Value handle) {
  json::Array ids;
  llvm::SmallSetVector<Value, 4> roots;
  auto add = [&](Value value) {
    if (isa<TileBufType>(value.getType()))
      roots.insert(handles.getPlacement(value).root);
    else if (isa<MultiTileBufType>(value.getType()))
      roots.insert(value);
  };
  add(handle);
  for (size_t next = 0; next < roots.size(); ++next) {
    Value root = roots[next];
    bool isParameter = isa<BlockArgument>(root) &&
                       root.getParentBlock()->isEntryBlock() &&
                       isa<func::FuncOp>(root.getParentBlock()->getParentOp());
    SmallVector<Value> sources;
    if (!isParameter && !root.getDefiningOp<func::CallOp>())
      sources = handles.getSources(root);
    llvm::for_each(sources, add);
    if (sources.empty())
      ids.push_back(
          tileIds.try_emplace(root.getLoc(), tileIds.size()).first->second);
  }
  return ids;
}

/// Pairs of a tile's id and whether `op` writes it.
json::Array OpList::listAccesses(const Instruction &op) {
  json::Array accesses;
  for (unsigned index = 0; index < op.numOperands(); ++index) {
    bool isWritten = writes(op.role(index));
    if (isWritten || reads(op.role(index)))
      for (Value handle : op.operand(index).values())
        for (const json::Value &id : findTiles(handle))
          accesses.push_back(json::Array{id, isWritten});
  }
  return accesses;
}

/// The two ends of a cross-core pipe have one `pipe`, and differ in `end`.
json::Value OpList::describeFifo(const Instruction &op) {
  Value fifo = op.operand("pipe").value();
  std::optional<FifoInfo> info = FifoInfo::get(fifo, chip);
  if (!info)
    return nullptr;
  json::Value pipe = {nullptr, info->firstFlag, info->directions};
  for (Value address : llvm::reverse(fifo.getDefiningOp()->getOperands()))
    if (ReserveBufferOp buffer = findReservation(address, symbols))
      pipe = toPosition(buffer.getLoc());
  return json::Object{{"pushes", op.sync() == SyncKind::Push},
                      {"pipe", std::move(pipe)},
                      {"end", toPosition(fifo.getLoc())}};
}

void OpList::addValue(Value value) {
  json::Array tiles = findTiles(value);
  if (getSpelling(value).empty() && tiles.empty())
    return;
  values.push_back(json::Object{{"ssa", toText(getSpelling(value))},
                                {"line", getTextPosition(value.getLoc()).line},
                                {"name", toText(getSourceName(value))},
                                {"hint", toText(getNameHint(value))},
                                {"tileIds", std::move(tiles)}});
}

void OpList::addOp(Operation *op) {
  Instruction instruction(op, chip);
  SyncKind kind = instruction ? instruction.sync() : SyncKind::None;
  Pipes pipes = instruction ? instruction.pipes() : Pipes();
  json::Object entry;
  if (kind == SyncKind::SetFlag || kind == SyncKind::WaitFlag) {
    FlagInfo flag(instruction);
    pipes = {kind == SyncKind::SetFlag ? flag.from : flag.to};
    entry["flag"] = json::Object{{"sets", kind == SyncKind::SetFlag},
                                 {"from", int(flag.from)},
                                 {"to", int(flag.to)},
                                 {"id", flag.id ? json::Value(*flag.id) : "?"}};
  } else if (kind == SyncKind::Barrier) {
    pipes = {FlagInfo(instruction).from};
    entry["barrier"] = true;
  } else if (pipes.empty() &&
             (kind != SyncKind::None || isa<func::CallOp>(op))) {
    pipes = {Pipe::S};
  }
  if (pipes.empty())
    return;
  if (kind == SyncKind::Push || kind == SyncKind::Pop)
    entry["fifo"] = describeFifo(instruction);
  entry["accesses"] = instruction ? listAccesses(instruction) : json::Array();
  entry["name"] = op->getName().stripDialect();
  entry["at"] = toPosition(op->getLoc());
  entry["pipes"] =
      json::Array(llvm::map_range(pipes, [](Pipe pipe) { return int(pipe); }));
  ops.push_back(std::move(entry));
}

static std::string getLabel(Region &region) {
  Operation *op = region.getParentOp();
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return ("for " + getSpelling(loop.getInductionVar())).str();
  if (region.getRegionNumber() == 0)
    return op->getName().stripDialect().str();
  return isa<scf::IfOp>(op) ? "else" : isa<scf::WhileOp>(op) ? "do" : "case";
}

void OpList::addRegions(Operation *op, unsigned depth) {
  unsigned line = getTextPosition(op->getLoc()).line;
  for (Value result : op->getResults())
    addValue(result);
  for (Region &region : op->getRegions()) {
    size_t begin = ops.size();
    for (Block &block : region)
      for (Value argument : block.getArguments())
        addValue(argument);
    for (Operation &inner : region.getOps()) {
      addOp(&inner);
      addRegions(&inner, depth + 1);
    }
    if (depth && ops.size() > begin)
      regions.push_back(json::Object{{"label", getLabel(region)},
                                     {"line", line},
                                     {"loops", isa<LoopLikeOpInterface>(op)},
                                     {"depth", depth - 1},
                                     {"begin", begin},
                                     {"end", ops.size()}});
  }
}

void Report::addProgram(ModuleOp module) {
  const Chip &target = getChip(module);
  chip = target.name;
  Handles handles(target);
  SymbolTableCollection symbols;
  for (auto function : getCalleesFirst(module)) {
    if (function.isExternal())
      continue;
    OpList list{target, handles, symbols, tileIds};
    list.addRegions(function, 0);
    functions.push_back(
        json::Object{{"name", toText(function.getName())},
                     {"line", getTextPosition(function.getLoc()).line},
                     {"ops", std::move(list.ops)},
                     {"values", std::move(list.values)},
                     {"regions", std::move(list.regions)}});
  }
}
