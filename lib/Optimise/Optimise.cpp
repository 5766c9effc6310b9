//===- Optimise.cpp - Tries variants of each kernel, and keeps the best ---===//
//
// Each variant is a copy of the module. It gets its flags and an estimate, and
// replaces a kernel only if that is faster and the verifier agrees.
//
//===----------------------------------------------------------------------===//

#include "pto/Optimise/Optimise.h"

#include "Arrangement.h"
#include "Reduce.h"
#include "pto/Dialect/Locations.h"
#include "pto/Estimate/Estimate.h"
#include "pto/Sync/Sync.h"
#include "pto/Transforms/Transforms.h"
#include "llvm/Support/FormatVariadic.h"

#include <deque>

using namespace mlir;
using namespace mlir::pto;
using namespace mlir::pto::optimise;

/// The sizes that unknown scalars get, one run for each.
static constexpr int64_t trialSizes[] = {128, 3};
/// A variant must save this part of the time of the plain kernel, and of a
/// simpler variant.
static constexpr double leastGain = 0.001, leastFurtherGain = 0.01;
/// What a run may lose to setting up slots and flags: a part of its time, and
/// some cycles, which count only where its loops hardly run.
static constexpr double toleratedLoss = 0.01, toleratedCycles = 100;

/// The steps of an estimate before it samples its loops, and what the verifier
/// may spend: about twice the cost of a plain translation.
static constexpr int64_t baseSteps = 2'000, stepsPerOp = 10,
                         baseAllowance = 10'000, allowancePerOp = 500;

namespace {
using Rooms = DenseMap<StringAttr, Room>;

/// The functions of a module, ready to get an arrangement.
struct Draft {
  struct Function {
    std::unique_ptr<Webs> webs;
    Reduction reduction = {};
  };
  /// Null for the input itself.
  OwningOpRef<ModuleOp> copy = {};
  ModuleOp module;
  SmallVector<Function, 2> functions = {};
};

struct Variant {
  /// Null for the plain module.
  Draft *draft;
  /// By function of the draft.
  SmallVector<Arrangement, 2> arrangements = {};
  /// With that arrangement, and flags.
  OwningOpRef<ModuleOp> synchronised = {};
  /// By trial size; empty where the estimate failed.
  SmallVector<std::vector<KernelEstimate>, 2> runs = {};
  std::optional<Verdict> verdict = {};
};

class Optimiser {
public:
  Optimiser(ModuleOp module, unsigned eventIds)
      : module(module), eventIds(eventIds), rooms(survey(module)) {}

  Remarks run();

private:
  void analyse(Draft &draft);
  bool reduceAll();
  void estimate(Variant &variant);
  const Variant *tryArrangement(Draft &draft, unsigned maxSlots);
  std::optional<double> compare(const Variant &variant, size_t kernel) const;
  void choose(size_t index, const KernelEstimate &kernel);
  void adopt(const Variant &variant, const KernelEstimate &kernel);

  ModuleOp module;
  unsigned eventIds;
  int64_t numOps = 0;
  Rooms rooms;
  Waits waits;
  Draft original = {.module = module}, reduced = {.module = {}};
  Variant plain = {nullptr};
  std::deque<Variant> variants;
  Remarks remarks;
};
} // namespace

void Optimiser::analyse(Draft &draft) {
  draft.functions.clear();
  for (auto function : draft.module.getOps<func::FuncOp>())
    if (auto room = rooms.find(function.getSymNameAttr());
        room != rooms.end() && room->second.open.any())
      draft.functions.push_back(
          {std::make_unique<Webs>(function, room->second.open)});
}

/// Returns whether there was anything to reduce. Where the tiles that are left
/// find no arrangement, it starts again and keeps the ops of that memory.
bool Optimiser::reduceAll() {
  for (MemorySet kept;;) {
    reduced.functions.clear();
    reduced.copy = module.clone();
    reduced.module = *reduced.copy;
    analyse(reduced);
    MemorySet failed;
    bool isReduced = false;
    for (auto &[webs, reduction] : reduced.functions) {
      func::FuncOp function = webs->function;
      const Room &room = rooms[function.getSymNameAttr()];
      reduction = reduce(*webs, room, kept);
      if (reduction.remarks.empty())
        continue;
      isReduced = true;
      webs = std::make_unique<Webs>(function, room.open, reduction.addresses);
      failed |=
          chooseArrangement(*webs, room, waits, 1).failed & reduction.changed;
    }
    if (failed.none())
      return isReduced;
    kept = (failed & ~kept).any() ? kept | failed : ~MemorySet();
  }
}

void Optimiser::estimate(Variant &variant) {
  ModuleOp copy = *variant.synchronised;
  variant.runs.resize(std::size(trialSizes));
  if (failed(resolveBuffers(copy)) || failed(insertSync(copy, {eventIds})))
    return;
  Estimator estimator(copy);
  for (auto [size, run] : llvm::zip(trialSizes, variant.runs))
    run = estimator
              .run({.listsWaits = !variant.draft,
                    .explains = false,
                    .stepBudget = baseSteps + stepsPerOp * numOps,
                    .defaultSize = size})
              .value_or(std::vector<KernelEstimate>());
}

/// Null if an earlier variant is the same.
const Variant *Optimiser::tryArrangement(Draft &draft, unsigned maxSlots) {
  Variant variant = {&draft};
  for (Draft::Function &function : draft.functions) {
    variant.arrangements.push_back(chooseArrangement(
        *function.webs, rooms[function.webs->function.getSymNameAttr()], waits,
        maxSlots));
    if ((variant.arrangements.back().failed & function.reduction.changed).any())
      return nullptr;
  }
  if (!variants.empty() && variants.back().draft == &draft &&
      llvm::equal(variants.back().arrangements, variant.arrangements,
                  [](auto &a, auto &b) { return a.places == b.places; }))
    return nullptr;
  IRMapping clones;
  variant.synchronised = cast<ModuleOp>(draft.module->clone(clones));
  for (auto [function, arrangement] :
       llvm::zip(draft.functions, variant.arrangements))
    applyArrangement(*function.webs, arrangement, clones);
  estimate(variant);
  return &variants.emplace_back(std::move(variant));
}

/// The mean of its time over the plain time; none if any run is slower.
std::optional<double> Optimiser::compare(const Variant &variant,
                                         size_t kernel) const {
  double own = 0, before = 0;
  for (auto [run, plainRun] : llvm::zip(variant.runs, plain.runs)) {
    if (plainRun.empty())
      continue;
    auto cycles = double(plainRun[kernel].getCycles());
    if (run.empty() || double(run[kernel].getCycles()) >
                           cycles * (1 + toleratedLoss) + toleratedCycles)
      return std::nullopt;
    if (getenv("PTOAS_DEBUG"))
      llvm::errs() << "variant run " << run[kernel].getCycles() << " " << cycles
                   << "\n";
    own += double(run[kernel].getCycles());
    before += cycles;
  }
  return before > 0 ? own / before : 1;
}

void Optimiser::adopt(const Variant &variant, const KernelEstimate &kernel) {
  for (auto [function, arrangement] :
       llvm::zip(variant.draft->functions, variant.arrangements)) {
    func::FuncOp source = function.webs->function;
    if (!llvm::is_contained(kernel.functions, source.getName()))
      continue;
    SmallVector<Remark, 0> &own = remarks[source.getSymNameAttr()];
    own.append(function.reduction.remarks);
    own.append(describeArrangement(*function.webs, arrangement));
    applyArrangement(*function.webs, arrangement, IRMapping());
    if (!variant.draft->copy)
      continue;
    Region old;
    Region &body =
        module.lookupSymbol<func::FuncOp>(source.getSymNameAttr()).getBody();
    old.takeBody(body);
    body.takeBody(source.getBody());
    source.getBody().takeBody(old);
  }
}

void Optimiser::choose(size_t index, const KernelEstimate &kernel) {
  auto function = llvm::find_if(kernel.functions, [&](StringRef name) {
    auto room = rooms.find(StringAttr::get(module.getContext(), name));
    return room != rooms.end() && room->second.open.any();
  });
  if (function == kernel.functions.end())
    return;
  Variant *best = nullptr;
  double ratio = 1;
  for (Variant &variant : variants) {
    std::optional<double> own = compare(variant, index);
    if (getenv("PTOAS_DEBUG"))
      llvm::errs() << "variant " << (variant.draft == &reduced) << " "
                   << own.value_or(9) << "\n";
    if (own && *own < ratio * (1 - (best ? leastFurtherGain : leastGain)))
      std::tie(best, ratio) = std::pair(&variant, *own);
  }
  if (best && !best->verdict) {
    best->verdict = screenSync(*best->synchronised,
                               baseAllowance + allowancePerOp * numOps);
  }
  auto name = StringAttr::get(module.getContext(), *function);
  auto say = [&, loc = module.lookupSymbol(name)->getLoc()](std::string text) {
    remarks[name].push_back({loc, std::move(text)});
  };
  if (!best || best->verdict == Verdict::Faulty)
    return say("kept @" + kernel.name + " as it is, since " +
               (best ? "the verifier objects to the optimised kernel"
                     : "no change that was tried makes its estimate faster"));
  say(llvm::formatv(
      "optimised @{0} to {1:F2} of its estimated cycles{2}", kernel.name, ratio,
      best->verdict == Verdict::Undecided
          ? "; only some paths were verified, and --verify-sync follows all"
          : ""));
  adopt(*best, kernel);
}

Remarks Optimiser::run() {
  for (auto &[name, room] : rooms)
    remarks[name] = room.obstacles;
  if (llvm::none_of(rooms, [](auto &entry) { return entry.second.open.any(); }))
    return std::move(remarks);
  ScopedDiagnosticHandler silence(module.getContext(), [](Diagnostic &d) {
    if (getenv("PTOAS_DEBUG"))
      llvm::errs() << "diag " << getTextPosition(d.getLocation()).line << " "
                   << d << "\n";
  });
  module.walk([&](Operation *) { ++numOps; });
  plain.synchronised = module.clone();
  estimate(plain);
  const auto *kernels =
      llvm::find_if(plain.runs, [](const auto &run) { return !run.empty(); });
  if (kernels == plain.runs.end()) {
    for (auto function : module.getOps<func::FuncOp>())
      if (rooms.contains(function.getSymNameAttr()))
        remarks[function.getSymNameAttr()].push_back(
            {function.getLoc(),
             ("kept @" + function.getName() +
              " as it is, since it has no estimate; --estimate says why")
                 .str()});
    return std::move(remarks);
  }
  for (const KernelEstimate &kernel : *kernels)
    for (const KernelEstimate::Wait &wait : kernel.waits)
      if (wait.kind == KernelEstimate::Wait::Reuse)
        waits[kernel.sites[wait.waiter].loc] += wait.cycles;

  bool isReduced = reduceAll();
  tryArrangement(reduced, 2);
  tryArrangement(reduced, 4);
  // Tiles that live longer may have taken the room for slots.
  if (isReduced &&
      (variants.empty() || llvm::any_of(variants.back().arrangements,
                                        std::mem_fn(&Arrangement::isTight)))) {
    analyse(original);
    tryArrangement(original, 4);
  }
  for (auto [index, kernel] : llvm::enumerate(*kernels))
    choose(index, kernel);
  return std::move(remarks);
}

Remarks pto::optimiseKernels(ModuleOp module, unsigned eventIds) {
  Remarks remarks = Optimiser(module, eventIds).run();
  for (auto function : module.getOps<func::FuncOp>()) {
    auto own = remarks.find(function.getSymNameAttr());
    if (own == remarks.end())
      continue;
    SmallVector<std::pair<unsigned, size_t>> order;
    for (auto [index, remark] : llvm::enumerate(own->second))
      order.emplace_back(getTextPosition(remark.loc).line, index);
    llvm::sort(order);
    own->second = llvm::map_to_vector<0>(
        order, [&](auto entry) { return own->second[entry.second]; });
    for (const Remark &remark : own->second)
      emitRemark(remark.loc, remark.message);
  }
  return remarks;
}
