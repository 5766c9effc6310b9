//===- Kernels.cpp - Which functions run together, on which cores ---------===//

#include "Program.h"

#include "pto/Analysis/CallGraph.h"
#include "pto/Dialect/Attributes.h"
#include "pto/Dialect/SyncInfo.h"
#include "llvm/ADT/SetVector.h"

#include <set>

using namespace mlir;
using namespace mlir::pto;
using namespace mlir::pto::estimate;

namespace {
/// What a function and its callees do. The masks are of core bits.
struct Survey {
  unsigned cores = 0, global = 0, talkers = 0;
  /// The first flag and the slot size of each FIFO.
  std::set<std::pair<int64_t, int64_t>> fifos;
  llvm::SmallSetVector<Operation *, 4> functions;
  bool isCalled = false;
};
} // namespace

static unsigned getBits(Operation *op) {
  std::optional<Core> core = getCore(op);
  if (!core)
    return 0;
  for (; op; op = op->getParentOp())
    if (op->hasAttr(firstSubBlockAttrName))
      return firstVectorBit;
  return core == Core::Cube ? cubeBit : vectorBits;
}

static void add(Survey &survey, const Instruction &op) {
  if (op->getNumResults() == 1)
    if (auto fifo = FifoInfo::get(op->getResult(0), op.chip()))
      survey.fifos.insert({fifo->firstFlag, fifo->slotBytes});
  bool talks = op.sync() >= SyncKind::Push || (op.sync() >= SyncKind::Signal &&
                                               op.spec().findAttr("event_id"));
  bool isGlobal =
      llvm::any_of(op->getOperandTypes(), llvm::IsaPred<ViewType>) &&
      !op.pipes().empty();
  if (!talks && !isGlobal && !op->getNumRegions())
    return;
  unsigned bits = getBits(op.getOperation());
  survey.cores |= bits;
  // A helper that names no core runs on that of its caller.
  bits = bits ? bits : cubeBit | vectorBits;
  survey.talkers |= talks ? bits : 0;
  survey.global |= isGlobal ? bits : 0;
}

static StringRef getStem(func::FuncOp function) {
  StringRef name = function.getName();
  return name.consume_back("_aic") || name.consume_back("_aiv") ? name : "";
}

/// Whether `importer` uses a buffer that `owner` reserves.
static bool imports(const Survey &importer, const Survey &owner) {
  for (Operation *function : importer.functions)
    for (Operation *other : owner.functions)
      if (function->getAttr(peerAttrName) == SymbolTable::getSymbolName(other))
        return true;
  return false;
}

std::vector<Kernel>
estimate::findKernels(ModuleOp module,
                      const DenseMap<Operation *, unsigned> &entries) {
  const Chip &chip = getChip(module);
  SymbolTable symbols(module);
  DenseMap<Operation *, Survey> surveys;
  for (func::FuncOp function : getCalleesFirst(module)) {
    Survey survey;
    survey.cores = getBits(function);
    survey.functions.insert(function);
    function.walk([&](Operation *op) {
      if (Instruction instruction{op, chip})
        return add(survey, instruction);
      auto call = dyn_cast<func::CallOp>(op);
      if (!call)
        return;
      Survey &callee = surveys[symbols.lookup(call.getCalleeAttr().getAttr())];
      unsigned bits = getBits(call);
      bits = bits ? bits : cubeBit | vectorBits;
      callee.isCalled = true;
      survey.cores |= callee.cores & bits;
      survey.global |= callee.global & bits;
      survey.talkers |= callee.talkers & bits;
      survey.fifos.insert(callee.fifos.begin(), callee.fifos.end());
      survey.functions.insert_range(callee.functions);
    });
    surveys[function] = std::move(survey);
  }

  auto roots = llvm::filter_to_vector(
      module.getOps<func::FuncOp>(), [&](func::FuncOp function) {
        return !function.isExternal() && !function.isPrivate() &&
               !surveys[function].isCalled;
      });
  // A cube and a vector function are one kernel by their names, or else by a
  // buffer that they share, or else by what they exchange.
  enum Bond : uint8_t { Name, Buffer, Traffic };
  DenseMap<Operation *, func::FuncOp> partners;
  for (Bond bond : {Name, Buffer, Traffic})
    for (func::FuncOp cube : roots)
      for (func::FuncOp vector : surveys[cube].cores == cubeBit
                                     ? ArrayRef(roots)
                                     : ArrayRef<func::FuncOp>()) {
        const Survey &first = surveys[cube], &second = surveys[vector];
        if (!partners.contains(cube) && !partners.contains(vector) &&
            second.cores && !(second.cores & cubeBit) &&
            (bond == Name
                 ? !getStem(cube).empty() && getStem(cube) == getStem(vector)
             : bond == Buffer ? imports(first, second) || imports(second, first)
                              : first.talkers && second.talkers &&
                                    first.fifos == second.fifos)) {
          partners[cube] = vector;
          partners[vector] = cube;
        }
      }

  std::vector<Kernel> kernels;
  for (func::FuncOp function : roots) {
    func::FuncOp partner = partners.lookup(function);
    if (partner && surveys[function].cores != cubeBit)
      continue;
    Kernel &kernel = kernels.emplace_back();
    kernel.name =
        !partner ? function.getName().str()
        : !getStem(function).empty() && getStem(function) == getStem(partner)
            ? getStem(function).str()
            : (function.getName() + "+" + partner.getName()).str();
    for (func::FuncOp each : {function, partner}) {
      if (!each)
        continue;
      const Survey &survey = surveys[each];
      // Without a cube, a block is one vector core.
      unsigned cores =
          survey.cores & cubeBit || partner || !survey.fifos.empty()
              ? survey.cores
              : firstVectorBit;
      for (unsigned bit = cubeBit; bit <= cores; bit *= 2)
        if (cores & bit)
          kernel.threads.push_back({bit, entries.at(each)});
      kernel.globalCores += llvm::popcount(survey.global & cores);
      kernel.talkers |= survey.talkers & cores;
      for (Operation *reached : survey.functions)
        kernel.functions.push_back(cast<func::FuncOp>(reached).getName().str());
    }
  }
  return kernels;
}
