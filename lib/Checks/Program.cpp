//===- Program.cpp - Checks that look beyond one op -----------------------===//

#include "pto/Checks/Checks.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "pto/Analysis/CallGraph.h"
#include "pto/Dialect/Attributes.h"
#include "pto/Dialect/HandleOps.h"
#include "pto/Dialect/Instruction.h"
#include "pto/Dialect/Scalars.h"
#include "pto/Naming/Identifiers.h"

using namespace mlir;
using namespace mlir::pto;

//===----------------------------------------------------------------------===//
// Functions
//===----------------------------------------------------------------------===//

static LogicalResult checkSignature(func::FuncOp function) {
  if (!isValidFunctionName(function.getName()))
    return function.emitError(
               "expected a function name that is valid in C++, found '")
           << function.getName() << "'";
  if (Attribute kind = function->getAttr(kindAttrName);
      kind && !findCase(enums::CoreMode, kind))
    return function.emitError(
               "expected #pto.kernel_kind<cube> or <vector>, found ")
           << kind;
  if (isEntry(function) && !canBeLaunched(function))
    return function.emitError("expected an entry function with no results and "
                              "no on-chip parameters, found ")
           << function.getFunctionType();
  if (getHelperPipe(function)) {
    auto effects = function->getAttrOfType<ArrayAttr>(effectsAttrName);
    unsigned count = function.getNumArguments();
    if (!effects || effects.size() != count ||
        !llvm::all_of(llvm::seq(count), [&](unsigned index) {
          return getDeclaredEffect(function, index);
        }))
      return function.emitError("expected ")
             << effectsAttrName
             << R"( to give "none", "read", "write" or "readwrite" for each of )"
             << count << " parameters, found "
             << function->getAttr(effectsAttrName);
  }
  if (llvm::any_of(function.getResultTypes(),
                   llvm::IsaPred<StructType, LocalArrayType, EventIdArrayType>))
    return function.emitError("cannot return a struct or an array, which lives "
                              "on the stack; pass it as an argument");
  return success();
}

static LogicalResult checkCalls(ModuleOp module) {
  SymbolTable symbols(module);
  DenseSet<Operation *> earlier;
  auto check = [&](func::CallOp call) -> WalkResult {
    auto callee = symbols.lookup<func::FuncOp>(call.getCalleeAttr().getAttr());
    if (!earlier.contains(callee))
      return call.emitOpError("is recursive, which a kernel's small fixed "
                              "stack does not allow");
    if (isEntry(callee))
      return call.emitOpError("expects a helper, found the entry function '")
             << callee.getName() << "'";
    return success();
  };
  for (func::FuncOp function : getCalleesFirst(module)) {
    if (function.walk(check).wasInterrupted())
      return failure();
    earlier.insert(function);
  }
  return success();
}

//===----------------------------------------------------------------------===//
// Ops
//===----------------------------------------------------------------------===//

/// Some objects are reached only through the op that makes them.
static LogicalResult checkOrigin(Value value, Operation *owner, bool isPTOOp) {
  Type type = value.getType();
  bool isParameter =
      isa<func::FuncOp>(owner) && value.getParentBlock()->isEntryBlock();
  if (isPTOOp || !(isa<MultiTileBufType, PipeType>(type) ||
                   (isa<StructType>(type) && !isParameter)))
    return success();
  return owner->emitOpError("cannot pass on a value of type ")
         << type << "; use it where it is made";
}

static LogicalResult checkOp(Operation *op, const Chip &chip) {
  bool isPTOOp = isa<PTODialect>(op->getDialect());
  for (Value result : op->getResults())
    if (failed(checkOrigin(result, op, isPTOOp)))
      return failure();
  for (Region &region : op->getRegions())
    for (Block &block : region)
      for (Value argument : block.getArguments())
        if (failed(checkOrigin(argument, op, isPTOOp)))
          return failure();
  auto isDouble = [](Type type) { return type.isF64(); };
  if (op->getNumOperands() && op->getNumResults() &&
      (isPTOOp || isScalarOp(op)) &&
      (isDouble(op->getResult(0).getType()) ||
       llvm::any_of(op->getOperandTypes(), isDouble)) &&
      (!isPTOOp || !isPointer(op->getOperand(0).getType())))
    emitWarning(op->getLoc(),
                "the device compiler may refuse arithmetic on f64; use f32");

  if (auto loop = dyn_cast<scf::ForOp>(op)) {
    int64_t step = getConstant(loop.getStep()).value_or(1);
    if (step == 0 || (step < 0 && !loop.getUnsignedCmp()))
      return op->emitOpError("expects a positive step, found ") << step;
  }
  // Nothing is known of what such a pointer may overlap.
  if (isa<IntToPtrOp>(op))
    for (Operation *user : op->getUsers())
      if (Instruction use(user, chip); !use || use.pipes() != Pipes{Pipe::S})
        return op->emitOpError(
                   "expects only scalar loads and stores to use its "
                   "result, found ")
               << user->getName();
  return success();
}

LogicalResult pto::checkProgram(ModuleOp module) {
  for (Operation &op : module.getOps()) {
    auto function = dyn_cast<func::FuncOp>(op);
    if (!function)
      return op.emitError("expected a function at the top level, found ")
             << op.getName();
    if (failed(checkSignature(function)))
      return failure();
  }
  const Chip &chip = getChip(module);
  bool valid = true, hasCalls = false;
  module.walk([&](Operation *op) {
    valid &= succeeded(checkOp(op, chip));
    hasCalls |= isa<func::CallOp>(op);
  });
  return success(valid && (!hasCalls || succeeded(checkCalls(module))));
}
