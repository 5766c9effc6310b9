//===- Optimise.cpp - Tries variants of each kernel, and keeps the best ---===//
//
// A variant replaces a kernel only if its estimate is faster, and the verifier
// finds no fault in it.
//
//===----------------------------------------------------------------------===//

#include "pto/Optimise/Optimise.h"

#include "Reduce.h"
#include "Trial.h"
#include "pto/Dialect/Locations.h"
#include "llvm/Support/FormatVariadic.h"

#include <deque>

using namespace mlir;
using namespace mlir::pto;
using namespace mlir::pto::optimise;

/// A variant must save this part of the time of the plain kernel, and of a
/// simpler variant.
static constexpr double leastGain = 0.001, leastFurtherGain = 0.01;

namespace {
/// The functions of a module, ready to be arranged.
struct Draft {
  struct Function {
    std::unique_ptr<Webs> webs;
    Reduction reduction = {};
  };
  /// Null for the input itself.
  OwningOpRef<ModuleOp> copy = {};
  ModuleOp module = {};
  SmallVector<Function, 2> functions = {};
};

/// By function of a draft.
using Arrangements = SmallVector<Arrangement, 2>;

struct Variant {
  Draft *draft;
  Arrangements arrangements;
  Trial trial;
};

class Optimiser {
public:
  Optimiser(ModuleOp module, unsigned level, unsigned eventIds)
      : module(module), eventIds(eventIds), rooms(survey(module, level)) {}

  Remarks run();

private:
  bool isOpen(StringAttr function) const {
    auto room = rooms.find(function);
    return room != rooms.end() && room->second.open.any();
  }
  void analyse(Draft &draft);
  bool reduceAll();
  /// Empty if the tiles that a reduction has changed find no addresses.
  Arrangements arrange(Draft &draft, unsigned maxSlots);
  void addVariant(Draft &draft, Arrangements arrangements);
  void addVariants();
  /// Returns what to say of it.
  std::string choose(StringAttr kernel, const Trial &plain);
  void adopt(const Variant &variant, ArrayRef<std::string> functions);

  ModuleOp module;
  unsigned eventIds;
  DenseMap<StringAttr, Room> rooms;
  SymbolTableCollection symbols;
  Waits waits;
  Draft original = {.module = module}, reduced;
  /// The simplest first.
  std::deque<Variant> variants;
  Remarks remarks;
};
} // namespace

void Optimiser::analyse(Draft &draft) {
  for (auto function : draft.module.getOps<func::FuncOp>())
    if (StringAttr name = function.getSymNameAttr(); isOpen(name))
      draft.functions.push_back(
          {std::make_unique<Webs>(function, rooms[name].open)});
}

/// Returns whether any tile has to live longer. Where the tiles that are left
/// find no addresses, it starts again and keeps the ops of that memory.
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
      if (collapseSlots(*webs))
        webs = std::make_unique<Webs>(function, room.open);
      reduction = reduce(*webs, room, kept);
      if (reduction.remarks.empty())
        continue;
      isReduced |= reduction.changed.any();
      webs = std::make_unique<Webs>(function, room.open, reduction.addresses);
      if (reduction.changed.any())
        failed |=
            chooseArrangement(*webs, room, waits, 0).failed & reduction.changed;
    }
    if (failed.none())
      return isReduced;
    kept = (failed & ~kept).any() ? kept | failed : ~MemorySet();
  }
}

Arrangements Optimiser::arrange(Draft &draft, unsigned maxSlots) {
  Arrangements arrangements;
  for (auto &[webs, reduction] : draft.functions) {
    arrangements.push_back(chooseArrangement(
        *webs, rooms[webs->function.getSymNameAttr()], waits, maxSlots));
    if ((arrangements.back().failed & reduction.changed).any())
      return {};
  }
  return arrangements;
}

void Optimiser::addVariant(Draft &draft, Arrangements arrangements) {
  if (arrangements.empty())
    return;
  IRMapping clones;
  auto copy = cast<ModuleOp>(draft.module->clone(clones));
  for (auto [function, arrangement] : llvm::zip(draft.functions, arrangements))
    applyArrangement(*function.webs, arrangement, clones);
  variants.push_back(
      {&draft, std::move(arrangements), Trial(copy, eventIds, nullptr)});
}

/// At most two: the most that can be done, and one of two ways to do less.
void Optimiser::addVariants() {
  bool isReduced = reduceAll();
  Arrangements most = arrange(reduced, 4);
  // Tiles that live longer may have taken the room for slots.
  if (isReduced && (most.empty() ||
                    llvm::any_of(most, std::mem_fn(&Arrangement::isTight)))) {
    analyse(original);
    addVariant(original, arrange(original, 4));
  } else if (Arrangements fewer = arrange(reduced, 2);
             !llvm::equal(fewer, most, [](auto &a, auto &b) {
               return a.places == b.places;
             })) {
    addVariant(reduced, std::move(fewer));
  }
  addVariant(reduced, std::move(most));
}

void Optimiser::adopt(const Variant &variant, ArrayRef<std::string> functions) {
  for (auto [function, arrangement] :
       llvm::zip(variant.draft->functions, variant.arrangements)) {
    func::FuncOp source = function.webs->function;
    if (!llvm::is_contained(functions, source.getName()))
      continue;
    SmallVector<Remark, 0> &own = remarks[source.getSymNameAttr()];
    own.append(function.reduction.remarks);
    own.append(describeArrangement(*function.webs, arrangement));
    applyArrangement(*function.webs, arrangement, IRMapping());
    if (variant.draft->copy)
      symbols.lookupSymbolIn<func::FuncOp>(module, source.getSymNameAttr())
          .getBody()
          .takeBody(source.getBody());
  }
}

std::string Optimiser::choose(StringAttr kernel, const Trial &plain) {
  Variant *best = nullptr;
  double ratio = 1;
  for (Variant &variant : variants)
    if (std::optional<double> own = variant.trial.compare(kernel, plain);
        own && *own < ratio * (1 - (best ? leastFurtherGain : leastGain)))
      std::tie(best, ratio) = std::pair(&variant, *own);
  if (!best || best->trial.verify() == Verdict::Faulty)
    return llvm::formatv(
        "kept @{0} as it is, since {1}", kernel.getValue(),
        best ? "the verifier objects to the optimised kernel"
             : "no change that was tried makes its estimate faster");
  adopt(*best, plain.kernels.lookup(kernel).functions);
  return llvm::formatv("optimised @{0} to {1:F2} of its estimated cycles{2}",
                       kernel.getValue(), ratio,
                       best->trial.verify() == Verdict::Undecided
                           ? "; only some paths were verified, and "
                             "--verify-sync follows more"
                           : "");
}

Remarks Optimiser::run() {
  for (auto &[name, room] : rooms)
    remarks[name] = room.obstacles;
  auto open = llvm::filter_to_vector(
      module.getOps<func::FuncOp>(),
      [&](func::FuncOp function) { return isOpen(function.getSymNameAttr()); });
  if (open.empty())
    return std::move(remarks);
  ScopedDiagnosticHandler silence(module.getContext(), [](Diagnostic &) {});
  Trial plain(module.clone(), eventIds, &waits);
  if (!plain.kernels.empty())
    addVariants();

  llvm::StringMap<StringAttr> kernelOf;
  for (const auto &[name, kernel] : plain.kernels)
    for (const std::string &function : kernel.functions)
      kernelOf[function] = name;
  DenseSet<StringAttr> chosen;
  for (func::FuncOp function : open) {
    StringAttr kernel = kernelOf.lookup(function.getName());
    if (kernel && !chosen.insert(kernel).second)
      continue;
    std::string verdict = kernel ? choose(kernel, plain)
                                 : ("kept @" + function.getName() +
                                    " as it is, since it has no quick estimate")
                                       .str();
    SmallVector<Remark, 0> &own = remarks[function.getSymNameAttr()];
    own.insert(own.begin(), {function.getLoc(), verdict});
  }
  return std::move(remarks);
}

Remarks pto::optimiseKernels(ModuleOp module, unsigned level,
                             unsigned eventIds) {
  Remarks remarks = Optimiser(module, level, eventIds).run();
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
