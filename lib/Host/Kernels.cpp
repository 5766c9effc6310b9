//===- Kernels.cpp - Finds the kernels, their parameters and their cores --===//

#include "Internal.h"

#include "pto/Dialect/Attributes.h"
#include "pto/Dialect/Locations.h"
#include "pto/Dialect/ScalarOps.h"
#include "pto/Dialect/SyncInfo.h"
#include "pto/Naming/Hints.h"
#include "pto/Naming/Identifiers.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace mlir::pto;

using Argument = KernelFunction::Argument;

static bool canBePassed(Type type) {
  PtrType pointer = asPointer(type);
  return getHeldElement(type) &&
         (!pointer || pointer.getMemory() == Memory::GM ||
          pointer.getMemory() == Memory::Zero);
}

/// PyPTO's runtime passes these, where other kernels ask the core.
static Argument::Query getQuery(Value parameter) {
  if (!parameter.getType().isIntOrIndex())
    return Argument::None;
  return llvm::StringSwitch<Argument::Query>(getSpelling(parameter))
      .Case("%__pypto_spmd_block_idx", Argument::Block)
      .Case("%__pypto_spmd_block_num", Argument::Blocks)
      .Case("%__pypto_spmd_subblock_idx", Argument::SubBlock)
      .Default(Argument::None);
}

/// Parameters of a pair that have the same key are one.
static std::string getKey(BlockArgument parameter) {
  std::string key = getGivenName(parameter);
  if (key.empty())
    key = getSpelling(parameter);
  return key.empty() ? "%arg" + std::to_string(parameter.getArgNumber()) : key;
}

static std::string getOwnName(BlockArgument parameter) {
  std::string hint = getNameHint(parameter);
  return makeIdentifier(hint.empty() ? getKey(parameter).substr(1) : hint);
}

/// The first parameter that wants a name gets it, and the others a number.
static void numberNamesakes(MutableArrayRef<KernelParameter> parameters) {
  llvm::StringSet<> taken;
  SmallVector<std::string *> namesakes;
  for (KernelParameter &each : parameters)
    if (!taken.insert(each.name).second)
      namesakes.push_back(&each.name);
  llvm::StringMap<unsigned> counts;
  for (std::string *name : namesakes) {
    std::string stem = *name;
    while (!taken.insert(*name).second)
      *name = stem + "_" + std::to_string(++counts[stem]);
  }
}

namespace {
class KernelFinder {
public:
  explicit KernelFinder(ModuleOp module)
      : chip(getChip(module)), symbols(module),
        written(findWrittenValues(module, symbols)) {
    module.walk([&](func::CallOp call) { called.insert(call.getCallee()); });
  }

  /// Adds the kernel that starts with `function`, if one does.
  LogicalResult visit(func::FuncOp function, std::vector<Kernel> &kernels);

private:
  bool isKernel(func::FuncOp function) const;
  /// The two halves of `name`, or nothing.
  SmallVector<func::FuncOp, 2> findPair(StringRef name) const;
  LogicalResult checkPair(StringRef name, ArrayRef<func::FuncOp> pair) const;
  LogicalResult addParameters(Kernel &kernel,
                              ArrayRef<func::FuncOp> functions) const;
  /// Returns a pipe whose other end none of those cores could run, if any.
  Operation *countCores(Kernel &kernel, ArrayRef<func::FuncOp> functions) const;

  const Chip &chip;
  SymbolTable symbols;
  DenseSet<Value> written;
  DenseSet<StringRef> called;
};
} // namespace

/// A public function that others call is a kernel too, if its parameters allow.
bool KernelFinder::isKernel(func::FuncOp function) const {
  if (!function || function.isExternal() || !canBeLaunched(function))
    return false;
  return isEntry(function) ||
         (function.isPublic() &&
          (!called.contains(function.getName()) ||
           llvm::all_of(function.getArgumentTypes(), canBePassed)));
}

SmallVector<func::FuncOp, 2> KernelFinder::findPair(StringRef name) const {
  auto cube = symbols.lookup<func::FuncOp>((name + "_aic").str()),
       vector = symbols.lookup<func::FuncOp>((name + "_aiv").str());
  if (name.empty() || !isKernel(cube) || !isKernel(vector))
    return {};
  return {cube, vector};
}

LogicalResult KernelFinder::checkPair(StringRef name,
                                      ArrayRef<func::FuncOp> pair) const {
  for (auto [each, core] :
       llvm::zip(pair, std::array{Core::Cube, Core::Vector})) {
    func::FuncOp half = each;
    if (getCore(half).value_or(core) != core)
      return emitError(half.getLoc())
             << "expected @" << half.getName() << " to be for the "
             << enums::CoreMode[core].spelling << " core, as its name says";
    if (isEntry(half))
      return emitError(half.getLoc())
             << "expected @" << half.getName()
             << " not to be an entry, since the entry of the pair '" << name
             << "' calls it; drop its pto.entry";
  }
  return success();
}

LogicalResult
KernelFinder::addParameters(Kernel &kernel,
                            ArrayRef<func::FuncOp> functions) const {
  // Those of the first half that the second has not yet matched.
  llvm::StringMap<BlockArgument> offered;
  for (func::FuncOp function : functions) {
    KernelFunction &call = kernel.functions.emplace_back();
    call.name = function.getName();
    for (BlockArgument value : function.getArguments()) {
      if (!canBePassed(value.getType()))
        return emitError(value.getLoc())
               << "a host cannot pass " << describeValue(value) << " of type "
               << value.getType() << " to @" << function.getName()
               << "; take a scalar or a pointer into global memory, or make "
                  "the function private";
      Argument &argument = call.arguments.emplace_back();
      argument.query = kernel.isEntry ? Argument::None : getQuery(value);
      if (argument.query)
        continue;
      BlockArgument &other = offered[getKey(value)];
      if (!other || function == functions.front()) {
        if (function == functions.front() && !other)
          other = value;
        argument.parameter = kernel.parameters.size();
        kernel.parameters.push_back({value.getType(), getOwnName(value)});
      } else if (other.getType() != value.getType()) {
        InFlightDiagnostic error = emitError(value.getLoc());
        error << "expected " << getKey(value)
              << " to have one type in both halves of '" << kernel.name
              << "', found " << other.getType() << " and " << value.getType()
              << "; rename one if they are different parameters";
        error.attachNote(other.getLoc()) << "the other half";
        return error;
      } else {
        argument.parameter =
            kernel.functions[0].arguments[other.getArgNumber()].parameter;
        // A name may come from a parameter's uses, which a half may lack.
        if (getNameHint(other) == getSpelling(other).substr(1))
          kernel.parameters[argument.parameter].name = getOwnName(value);
        other = {};
      }
      kernel.parameters[argument.parameter].isWritten |=
          written.contains(value);
    }
  }
  numberNamesakes(kernel.parameters);
  return success();
}

Operation *KernelFinder::countCores(Kernel &kernel,
                                    ArrayRef<func::FuncOp> functions) const {
  Operation *pipe = nullptr;
  bool hasCube = false, hasVector = false, asksSubBlock = false;
  for (const KernelFunction &function : kernel.functions)
    for (const Argument &argument : function.arguments)
      asksSubBlock |= argument.query == Argument::SubBlock;
  llvm::SetVector<Operation *> reached(functions.begin(), functions.end());
  for (size_t next = 0; next < reached.size(); ++next) {
    reached[next]->walk([&](Operation *op) {
      if (isa<func::FuncOp>(op) || getSectionCore(op))
        if (std::optional<Core> core = getCore(op))
          (core == Core::Cube ? hasCube : hasVector) = true;
      if (auto call = dyn_cast<func::CallOp>(op))
        reached.insert(symbols.lookup(call.getCallee()));
      asksSubBlock |= isa<GetSubBlockIdxOp>(op);
      Instruction instruction(op, chip);
      if (!instruction)
        return;
      if (instruction.sync() == SyncKind::Publish &&
          instruction.spec().findAttr("core_type"))
        kernel.meetsBlocksAt = op->getLoc();
      if (op->getNumResults() && FifoInfo::get(op->getResult(0), chip))
        pipe = op;
    });
  }
  if (functions.size() > 1) {
    hasCube = hasVector = true;
  } else if (std::optional<Core> core = getCore(functions.front())) {
    hasCube = core == Core::Cube;
    hasVector = !hasCube;
  }
  kernel.cubeCores = hasCube;
  // A second vector core would only repeat a kernel that cannot tell them
  // apart.
  kernel.vectorCores = hasCube ? 2 * hasVector : 1 + asksSubBlock;
  return hasCube && hasVector ? nullptr : pipe;
}

LogicalResult KernelFinder::visit(func::FuncOp function,
                                  std::vector<Kernel> &kernels) {
  if (!isKernel(function))
    return success();
  StringRef name = function.getName(), stem = name;
  SmallVector<func::FuncOp, 2> functions;
  if (stem.consume_back("_aic") || stem.consume_back("_aiv"))
    functions = findPair(stem);
  if (functions.empty()) {
    functions = {function};
  } else if (function != functions.front()) {
    return success();
  } else if (auto whole = symbols.lookup<func::FuncOp>(stem); isKernel(whole)) {
    // It stands for the pair if it calls both halves.
    DenseSet<StringRef> callees;
    whole.walk([&](func::CallOp call) { callees.insert(call.getCallee()); });
    if (callees.contains(name) && callees.contains(functions[1].getName()))
      return success();
    return emitError(whole.getLoc())
           << "expected one kernel named '" << stem
           << "', found this function and the pair of @" << name << " and @"
           << functions[1].getName();
  } else if (failed(checkPair(name = stem, functions))) {
    return failure();
  }
  if (Operation *other = symbols.lookup(("launch_" + name).str()))
    return emitError(other->getLoc())
           << "the host file needs the name 'launch_" << name
           << "' for the entry of '" << name << "'; rename this function";

  Kernel &kernel = kernels.emplace_back(Kernel{name});
  kernel.isEntry = isEntry(function);
  if (failed(addParameters(kernel, functions)))
    return failure();
  if (Operation *pipe = countCores(kernel, functions)) {
    kernels.pop_back();
    if (called.contains(name))
      return success();
    InFlightDiagnostic error = emitError(function.getLoc());
    error << "a launch of @" << name
          << " would run only one end of a pipe; name the two functions "
             "NAME_aic and NAME_aiv, or call both from one";
    error.attachNote(pipe->getLoc()) << "the pipe";
    return error;
  }
  kernel.sizeChecks = buildSizeChecks(kernel, chip, symbols);
  return success();
}

/// A name with C linkage is one in all namespaces. A call that passes a struct
/// would find the function beside that struct as well.
static bool isGlobal(func::FuncOp function) {
  auto visibility = function->getAttrOfType<StringAttr>(visibilityAttrName);
  return !function.isExternal() &&
         (isEntry(function) || (visibility && visibility == "external") ||
          llvm::any_of(function.getArgumentTypes(), llvm::IsaPred<StructType>));
}

LogicalResult pto::describeKernels(ModuleOp module, HostInterface &host) {
  host.source = getTextPosition(module.getLoc()).file;
  host.chip = &getChip(module);
  KernelFinder finder(module);
  auto isBF16 = [](Type type) { return getElementType(type).isBF16(); };
  for (auto function : module.getOps<func::FuncOp>()) {
    if (failed(finder.visit(function, host.kernels)))
      return failure();
    if (isGlobal(function))
      host.globalFunctions.push_back(function.getName());
    function.walk([&](Operation *op) {
      host.usesBF16 |= llvm::any_of(op->getOperandTypes(), isBF16);
    });
  }
  if (host.kernels.empty())
    return emitError(module.getLoc(),
                     "expected a kernel for the host to launch: a public "
                     "function with a body, no results and no tile parameters");
  return success();
}
