//===- Inliner.cpp - Which calls MLIR's inliner may replace ---------------===//

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Transforms/InliningUtils.h"
#include "pto/Dialect/Attributes.h"
#include "pto/Dialect/Registration.h"

using namespace mlir;
using namespace mlir::pto;

static bool holds(Operation *function, function_ref<bool(Instruction)> test) {
  const Chip &chip = getChip(function);
  return function
      ->walk([&](Operation *op) {
        Instruction instruction(op, chip);
        return instruction && test(instruction) ? WalkResult::interrupt()
                                                : WalkResult::advance();
      })
      .wasInterrupted();
}

static bool setsFlags(Operation *function) {
  return holds(function, [](Instruction op) {
    return op.sync() == SyncKind::SetFlag || op.sync() == SyncKind::WaitFlag;
  });
}

static bool keepsMeaning(Operation *call, func::FuncOp callee) {
  auto caller = call->getParentOfType<func::FuncOp>();
  std::optional<Core> core = getDeclaredCore(callee);
  // Scalar stores are flushed as their function returns, and other scalar work
  // runs on the core that is inferred for its function.
  auto isScalar = [](Instruction op) {
    return llvm::all_of(op.pipes(), [](Pipe pipe) { return pipe == Pipe::S; });
  };
  if (holds(callee,
            [](Instruction op) {
              return op.spec().elementOffset >= 0 && op.getDestination();
            }) ||
      (!getDeclaredCore(call) &&
       !holds(callee, [](Instruction op) { return op->getNumRegions(); }) &&
       holds(callee, [&](Instruction op) { return !isScalar(op); }) &&
       holds(callee, [&](Instruction op) {
         return isScalar(op) && !op.spec().onlyComputes && !op.spec().resizes &&
                !isLocalSync(op.sync());
       })))
    return false;
  // A helper's effects are in its attributes, and a function that sets flags
  // gets none added. FIFOs and their buffers belong to their function.
  return caller && !getHelperPipe(callee) && !getHelperPipe(caller) &&
         (!core || core == getDeclaredCore(call)) &&
         setsFlags(callee) == setsFlags(caller) &&
         !holds(callee, [](Instruction op) { return op.spec().isFifoOp; });
}

namespace {
struct AnyOpInliner : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;

  bool isLegalToInline(Operation *, Region *, bool, IRMapping &) const final {
    return true;
  }
  bool isLegalToInline(Region *, Region *, bool, IRMapping &) const final {
    return true;
  }
};

struct FuncInliner : AnyOpInliner {
  using AnyOpInliner::AnyOpInliner;
  using AnyOpInliner::isLegalToInline;

  bool isLegalToInline(Operation *call, Operation *callable, bool) const final {
    auto callee = dyn_cast<func::FuncOp>(callable);
    auto direct = dyn_cast<func::CallOp>(call);
    return callee && direct && !callee.getNoInline() && !direct.getNoInline() &&
           keepsMeaning(call, callee);
  }
  void handleTerminator(Operation *op, Block *next) const final {
    if (!isa<func::ReturnOp>(op))
      return;
    OpBuilder builder(op);
    cf::BranchOp::create(builder, op->getLoc(), next, op->getOperands());
    op->erase();
  }
  void handleTerminator(Operation *op, ValueRange results) const final {
    for (auto [result, value] : llvm::zip_equal(results, op->getOperands()))
      result.replaceAllUsesWith(value);
  }
};
} // namespace

void pto::registerInliner(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *, PTODialect *dialect) {
    dialect->addInterfaces<AnyOpInliner>();
  });
  registry.addExtension(+[](MLIRContext *context, func::FuncDialect *dialect) {
    dialect->addInterfaces<FuncInliner>();
    context->loadDialect<cf::ControlFlowDialect>();
  });
}
