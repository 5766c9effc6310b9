//===- Program.cpp - The ops, loops and branches that a report shows ------===//

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "pto/Analysis/CallGraph.h"
#include "pto/Dialect/Attributes.h"
#include "pto/Dialect/SyncInfo.h"
#include "pto/Report/Report.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::pto;
namespace json = llvm::json;

namespace {
/// Lists the ops of a function in order, and its regions as ranges of them.
struct OpList {
  void addOp(Operation *op);
  void addRegions(Operation *op, unsigned depth);

  const Chip &chip;
  json::Object &origins;
  json::Array ops = {}, regions = {};
};
} // namespace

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
  TextPosition position = getTextPosition(op->getLoc());
  entry["name"] = op->getName().stripDialect();
  entry["at"] = {position.line, position.column};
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
  if (FileLineColLoc from = getFrontendPosition(op->getLoc()))
    origins.try_emplace(
        std::to_string(line),
        json::fixUTF8(llvm::formatv("{0}:{1}:{2}",
                                    from.getFilename().getValue(),
                                    from.getLine(), from.getColumn())
                          .str()));
  for (Region &region : op->getRegions()) {
    size_t begin = ops.size();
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
  for (auto function : getCalleesFirst(module)) {
    if (function.isExternal())
      continue;
    OpList list{target, origins};
    list.addRegions(function, 0);
    functions.push_back(
        json::Object{{"name", function.getName().str()},
                     {"line", getTextPosition(function.getLoc()).line},
                     {"ops", std::move(list.ops)},
                     {"regions", std::move(list.regions)}});
  }
}
