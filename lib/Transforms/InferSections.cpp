//===- InferSections.cpp - Chooses a core for ops that are given none -----===//

#include "pto/Transforms/Transforms.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "pto/Analysis/CallGraph.h"
#include "pto/Dialect/Attributes.h"
#include "pto/Dialect/HandleOps.h"
#include "pto/Dialect/Handles.h"

using namespace mlir;
using namespace mlir::pto;

namespace {
/// A set of cores.
enum Cores : uint8_t { Neither = 0, CubeOnly = 1, VectorOnly = 2, Both = 3 };

class SectionInference {
public:
  SectionInference(const Chip &chip, SymbolTableCollection &symbols)
      : chip(chip), symbols(symbols) {}

  /// The cores that the ops within `op` need. A section counts as both, so that
  /// it is never wrapped in another.
  Cores survey(Operation *op);
  /// Wraps each run of ops for one core in a section.
  LogicalResult split(Operation *op);

private:
  const Chip &chip;
  SymbolTableCollection &symbols;
  Handles handles{chip};
  DenseMap<Operation *, Cores> needs;
};
} // namespace

static Cores only(Core core) {
  return core == Core::Cube ? CubeOnly : VectorOnly;
}

/// A core's own pipes decide, and else the memory that the op works on.
static Cores getNeededCores(const Instruction &op) {
  Pipes pipes = op.pipes();
  for (Pipe pipe : pipes)
    if (llvm::is_contained({Pipe::V, Pipe::M, Pipe::MTE1, Pipe::FIX}, pipe))
      return pipe == Pipe::V ? VectorOnly : CubeOnly;
  for (Type type : op->getOperandTypes())
    if (auto tile = dyn_cast<TileBufType>(type); tile && !pipes.empty())
      return only(getOwner(tile->memory));
  return Neither;
}

Cores SectionInference::survey(Operation *op) {
  Cores cores = Neither;
  if (getSectionCore(op))
    return Both;
  if (Instruction instruction{op, chip, &handles})
    cores = getNeededCores(instruction);
  else if (auto call = dyn_cast<func::CallOp>(op))
    if (std::optional<Pipe> pipe = getHelperPipe(
            symbols.lookupNearestSymbolFrom(op, call.getCalleeAttr())))
      cores = pipe == Pipe::V ? VectorOnly : CubeOnly;
  for (Region &region : op->getRegions())
    for (Operation &nested : region.getOps())
      cores = Cores(cores | survey(&nested));
  return needs[op] = cores;
}

LogicalResult SectionInference::split(Operation *parent) {
  for (Region &region : parent->getRegions()) {
    for (Block &block : region) {
      for (Operation &op : llvm::make_early_inc_range(block)) {
        Cores cores = needs.lookup(&op);
        if (cores == Both || (cores && op.getNumRegions() && !op.use_empty())) {
          if (failed(split(&op)))
            return failure();
          continue;
        }
        if (!cores)
          continue;
        if (!op.use_empty())
          return op.emitOpError(
              "gives a result on one core only, in a function "
              "that runs on both; put it and its users in a "
              "pto.section");
        Operation *section = op.getPrevNode();
        std::optional<Core> core =
            section ? getSectionCore(section) : std::nullopt;
        if (!core || only(*core) != cores) {
          OpBuilder builder(&op);
          section =
              cores == CubeOnly
                  ? CubeSectionOp::create(builder, op.getLoc()).getOperation()
                  : VectorSectionOp::create(builder, op.getLoc());
          section->getRegion(0).emplaceBlock();
        }
        Block &body = section->getRegion(0).front();
        op.moveBefore(&body, body.end());
      }
    }
  }
  return success();
}

LogicalResult pto::inferSections(ModuleOp module) {
  SymbolTableCollection symbols;
  SmallVector<func::FuncOp> functions = getCalleesFirst(module);
  // The cores that the callees of a function with no work of its own are for.
  DenseMap<Operation *, Cores> inherited;
  for (func::FuncOp function : functions) {
    // A callee that is compiled for one core does nothing on the other.
    Cores called = Neither;
    if (functions.size() > 1)
      function.walk([&](func::CallOp call) {
        Operation *callee =
            symbols.lookupNearestSymbolFrom(call, call.getCalleeAttr());
        std::optional<Core> own = getDeclaredCore(call), kind = getCore(callee);
        Cores needed = kind ? only(*kind) : inherited.lookup(callee);
        called = Cores(called | needed);
        if (!own || !needed || (needed & only(*own)))
          return;
        emitWarning(call.getLoc())
            << "@" << call.getCallee() << " is for the "
            << (own == Core::Cube ? "vector" : "cube")
            << " core, so this call on the " << enums::CoreMode[*own].spelling
            << " core does nothing";
      });
    if (getDeclaredCore(function))
      continue;
    SectionInference inference(getChip(module), symbols);
    Cores cores = inference.survey(function);
    if (!cores)
      inherited[function] = called;
    if (cores)
      cores = Cores(cores | called);
    if (cores == Both && failed(inference.split(function)))
      return failure();
    if (cores == CubeOnly || cores == VectorOnly)
      function->setAttr(
          inferredKindAttrName,
          EnumAttr::get(module.getContext(), enums::CoreMode,
                        int(cores == CubeOnly ? Core::Cube : Core::Vector)));
  }
  return success();
}
