//===- Planner.cpp - Gives each tile of a module an address ---------------===//
//
// A function has one set of addresses for all its callers. So callees are
// planned first, and a caller keeps what it needs across a call off their
// bytes.
//
//===----------------------------------------------------------------------===//

#include "AliasGroups.h"
#include "Describe.h"
#include "DoubleBuffers.h"
#include "Reuse.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "pto/Analysis/CallGraph.h"
#include "pto/Dialect/Attributes.h"
#include "pto/Dialect/HandleOps.h"
#include "pto/Dialect/Instruction.h"
#include "pto/Dialect/PipeOps.h"
#include "pto/Memory/Packing.h"

#include <deque>

using namespace mlir;
using namespace mlir::pto;

namespace {
struct Function {
  func::FuncOp op;
  Liveness liveness;
  std::vector<Membership> memberships;
  /// The function of each of `liveness.calls`; null if it is external.
  SmallVector<const Function *> callees = {};
  bool isCalled = false;
  /// Whether another core may write into its bytes before it is called.
  bool receives = false;
  /// Whether it makes a call in or around which flags are written by hand.
  bool callsFlags = false;

  /// The results of the latest attempt. Buffers are followed by those that
  /// stand for calls.
  std::vector<Buffer> buffers = {};
  SmallVector<MemoryUse> memories = {};
  bool sharesBytes = false;
  /// Tiles that it or a callee returns lie from here up.
  std::array<int64_t, numMemories> ceilings = {};

  bool fits() const {
    return llvm::all_of(memories, [](const MemoryUse &use) {
      return use.extent <= use.capacity;
    });
  }
};

class Planner {
public:
  Planner(const Chip &chip, bool describes)
      : chip(chip), describes(describes) {}

  LogicalResult analyse(ModuleOp module);
  /// Returns whether every function fits, and with its second slots within the
  /// first of its capacities.
  bool plan(Goal goalOfCallees, bool doubles);

  /// Whether each function has bytes of its own. Flags written by hand cannot
  /// know of those that functions share.
  bool stacksFunctions = false;

  std::deque<Function> functions;

private:
  void addCalls(Function &function);
  SmallVector<int64_t, 2> getCapacities(const Function &function,
                                        Memory memory) const;
  void plan(Function &function, Memory memory, Goal goal);

  const Chip &chip;
  /// Whether to find the peaks of memories that fit, too.
  bool describes;
  /// Whether any call of the module may, or any that it cannot see.
  bool usesLibraryScratch = false;
  /// Returned tiles outlive their function, so each has bytes of its own for
  /// the whole module, from the top down.
  std::array<int64_t, numMemories> tops;
};
} // namespace

LogicalResult Planner::analyse(ModuleOp module) {
  TiedParameters tiedParameters;
  Handles handles(chip);
  ReuseCheck reuse;
  DenseMap<StringAttr, Function *> byName;
  for (auto op : getCalleesFirst(module)) {
    if (op.isExternal()) {
      usesLibraryScratch = true;
      continue;
    }
    Function &function = functions.emplace_back(
        Function{op, Liveness(op, handles, tiedParameters), {}});
    Liveness &liveness = function.liveness;
    auto memberships = groupBuffers(op, liveness, handles, tiedParameters);
    if (failed(memberships))
      return failure();
    function.memberships = std::move(*memberships);
    reuse.run(op, liveness);
    usesLibraryScratch |= liveness.usesLibraryScratch;
    function.receives =
        llvm::any_of(liveness.buffers, [](const Buffer &buffer) {
          return isa<ReserveBufferOp>(buffer.op);
        });
    for (unsigned step : liveness.calls) {
      auto call = cast<func::CallOp>(liveness.steps[step].op);
      Function *callee = byName.lookup(call.getCalleeAttr().getAttr());
      function.callees.push_back(callee);
      if (!callee)
        continue;
      callee->isCalled = true;
      function.receives |= callee->receives;
      liveness.usesSimt |= callee->liveness.usesSimt;
      function.callsFlags |= callee->callsFlags || callee->liveness.setsFlags ||
                             liveness.setsFlags;
    }
    byName[op.getSymNameAttr()] = &function;
  }
  return success();
}

/// Adds a fixed buffer for the bytes that each call may overwrite.
void Planner::addCalls(Function &function) {
  const Liveness &liveness = function.liveness;
  for (auto [step, callee] : llvm::zip(liveness.calls, function.callees)) {
    if (!callee)
      continue;
    Span span =
        callee->receives ? liveness.getWhole() : Span{2 * step, 2 * step + 1};
    for (const MemoryUse &use : callee->memories)
      if (use.extent)
        function.buffers.push_back(
            {liveness.steps[step].op, use.memory, use.extent, 0, {span}});
    for (auto [own, other] : llvm::zip(function.ceilings, callee->ceilings))
      own = std::min(own, other);
  }
}

/// The limits to try in turn; the last is binding.
SmallVector<int64_t, 2> Planner::getCapacities(const Function &function,
                                               Memory memory) const {
  int64_t ceiling = function.ceilings[unsigned(memory)];
  if (memory != Memory::Vec)
    return {ceiling};
  if (function.liveness.usesSimt)
    return {std::min(ceiling, chip.simtVecBytes[0]),
            std::min(ceiling, chip.simtVecBytes[1])};
  if (chip.hasLibraryScratch && !usesLibraryScratch &&
      ceiling == chip[memory].plannableBytes)
    return {ceiling, chip[memory].bytes};
  return {ceiling};
}

void Planner::plan(Function &function, Memory memory, Goal goal) {
  std::vector<Buffer> &buffers = function.buffers;
  auto getMembership = [&](unsigned index) {
    return index < function.memberships.size() ? function.memberships[index]
                                               : Membership{index, 0};
  };
  std::vector<Item> items;
  SmallVector<bool> isReturned;
  std::vector<int> itemOf(buffers.size(), -1);
  for (auto [index, buffer] : llvm::enumerate(buffers)) {
    // Bias and scaling are too small to set bytes aside for undefined contents.
    if (buffer.memory != memory || buffer.live.empty() ||
        (!buffer.isWritten &&
         (memory == Memory::Bias || memory == Memory::Scaling)))
      continue;
    auto [group, offset] = getMembership(index);
    if (itemOf[group] < 0) {
      itemOf[group] = items.size();
      items.emplace_back().firstPipe = buffer.firstPipe;
      isReturned.push_back(false);
    }
    Item &item = items[itemOf[index] = itemOf[group]];
    item.bytes = std::max(item.bytes, offset + buffer.bytes);
    item.address = buffer.address.value_or(0);
    item.isFixed = buffer.address.has_value();
    item.live.append(buffer.live);
    item.lastPipe = buffer.lastPipe;
    isReturned[itemOf[index]] |= buffer.isReturned && function.isCalled;
  }
  if (items.empty())
    return;

  int64_t alignment = chip[memory].alignment, &top = tops[unsigned(memory)];
  int64_t &ceiling = function.ceilings[unsigned(memory)];
  // Returned items keep their addresses here, and take no part in placement.
  SmallVector<int64_t> bases(items.size());
  for (auto [item, returned, base] : llvm::zip(items, isReturned, bases)) {
    joinSpans(item.live);
    if (returned && item.bytes <= top) {
      base = ceiling = top = llvm::alignDown(top - item.bytes, alignment);
      item = Item();
      item.isFixed = true;
    } else if (returned) {
      ceiling = 0;
    }
  }
  for (auto [a, b] : function.liveness.inPlace) {
    if (itemOf[a] < 0 || itemOf[a] == itemOf[b] || isReturned[itemOf[a]] ||
        isReturned[itemOf[b]])
      continue;
    int64_t distance = getMembership(b).offset - getMembership(a).offset;
    items[itemOf[a]].inPlace.push_back({itemOf[b], distance});
    items[itemOf[b]].inPlace.push_back({itemOf[a], -distance});
  }

  int64_t capacity = 0;
  for (int64_t next : getCapacities(function, memory)) {
    place(items, function.liveness, capacity = next, alignment, goal);
    if (getExtent(items) <= capacity)
      break;
  }

  for (auto [index, buffer] : llvm::enumerate(buffers))
    if (int item = itemOf[index]; item >= 0)
      buffer.address =
          bases[item] + items[item].address + getMembership(index).offset;
  MemoryUse use{memory, capacity, getExtent(items), 0, 0};
  if (describes || use.extent > capacity) {
    Pressure peak = getPeakPressure(items);
    use.peak = peak.bytes;
    use.peakMoment = peak.moment;
  }
  function.memories.push_back(use);
  int64_t total = 0;
  for (const Item &item : items)
    total += item.isFixed ? 0 : item.bytes;
  function.sharesBytes |= total > use.extent;
}

bool Planner::plan(Goal goalOfCallees, bool doubles) {
  for (unsigned memory = 0; memory < numMemories; ++memory)
    tops[memory] = chip.memories[memory].plannableBytes;
  bool allFit = true;
  std::array<int64_t, numMemories> floors = {};
  for (Function &function : functions) {
    function.buffers = function.liveness.buffers;
    function.memories.clear();
    function.sharesBytes = false;
    for (unsigned memory = 0; memory < numMemories; ++memory)
      function.ceilings[memory] = chip.memories[memory].plannableBytes;
    addCalls(function);
    for (auto [memory, floor] : llvm::enumerate(floors))
      if (floor && (function.isCalled || !function.callees.empty()))
        function.buffers.push_back({function.op,
                                    Memory(memory),
                                    floor,
                                    0,
                                    {function.liveness.getWhole()}});
    std::vector<Buffer> &buffers = function.buffers;
    for (auto [scale, matrix] : function.liveness.scales)
      buffers[scale].live.clear();
    for (unsigned index = unsigned(Memory::Mat); index < numMemories; ++index) {
      auto memory = Memory(index);
      int64_t room = getCapacities(function, memory).front();
      bool doubled =
          doubles && !function.liveness.setsFlags &&
          chooseDoubleBuffers(buffers, function.liveness, chip, memory, room);
      plan(function, memory, function.isCalled ? goalOfCallees : Goal::Speed);
      allFit &= !doubled || function.memories.back().extent <= room;
    }
    for (auto [scale, matrix] : function.liveness.scales) {
      buffers[scale].live = function.liveness.buffers[scale].live;
      if (!buffers[scale].address)
        buffers[scale].address =
            buffers[matrix].address.value_or(0) / mxScaleRatio;
    }
    // Nothing touches the bytes of the rest.
    for (Buffer &buffer : buffers)
      buffer.address = buffer.address.value_or(0);
    allFit &= function.fits();
    for (const MemoryUse &use : function.memories)
      if (stacksFunctions && function.isCalled)
        floors[unsigned(use.memory)] = use.extent;
  }
  return allFit;
}

static void reportOverflow(const Function &function, const MemoryUse &use) {
  StringRef memory = enums::MemoryMode[use.memory].spelling;
  InFlightDiagnostic error =
      emitError(function.liveness.steps[use.peakMoment / 2].op->getLoc())
      << memory << " memory overflows: ";
  if (use.peak > use.capacity)
    error << "the tiles that are live here need " << use.peak << " bytes";
  else
    error << "at most " << use.peak << " bytes are live, here, but the "
          << "tightest layout found needs " << use.extent << " bytes";
  error << ", and " << use.capacity << " are available";
  // Tiles that are one buffer count once, by the largest.
  SmallVector<const Buffer *> live;
  for (const Buffer &buffer : function.buffers)
    if (buffer.memory == use.memory &&
        llvm::any_of(buffer.live, [&](Span span) {
          return span.begin <= use.peakMoment && use.peakMoment <= span.end;
        }))
      live.push_back(&buffer);
  llvm::stable_sort(live, [](auto *a, auto *b) { return a->bytes > b->bytes; });
  DenseSet<unsigned> groups;
  llvm::erase_if(live, [&](const Buffer *buffer) {
    size_t index = buffer - function.buffers.data();
    return index < function.memberships.size() &&
           !groups.insert(function.memberships[index].group).second;
  });
  constexpr size_t maxNamed = 3;
  for (auto [index, buffer] :
       llvm::enumerate(ArrayRef(live).take_front(maxNamed)))
    error << (index ? ", " : ": ") << describe(*buffer)
          << (index ? " " : " takes ") << buffer->bytes;
  if (live.size() > maxNamed)
    error << ", and " << live.size() - maxNamed << " more the rest";
  if (!live.empty() && live.front()->bytes > use.capacity)
    error << "; that one is too large by itself, so work on it in parts";
  else
    error << "; make them smaller, or keep fewer at once";
  for (const Buffer *buffer : live)
    error.attachNote(buffer->op->getLoc())
        << getName(*buffer) << " takes " << buffer->bytes << " bytes";
}

static void writeAddresses(Function &function, const Chip &chip,
                           bool areStacked) {
  if ((function.sharesBytes && function.liveness.setsFlags) ||
      (function.callsFlags && !areStacked))
    emitWarning(
        function.op.getLoc(),
        "tiles share bytes to fit, and the flags "
        "written by hand may not order their uses; check with --verify-sync");
  OpBuilder builder(function.op.getBody());
  DenseMap<int64_t, Value> constants;
  for (const Buffer &buffer : function.buffers) {
    if (auto reserve = dyn_cast<ReserveBufferOp>(buffer.op)) {
      reserve.setBaseAttr(builder.getI32IntegerAttr(*buffer.address));
    } else if (isa<AllocTileOp, AllocMultiTileOp>(buffer.op)) {
      Value &constant = constants[*buffer.address];
      if (!constant)
        constant = arith::ConstantIntOp::create(
            builder, builder.getUnknownLoc(), *buffer.address, 64);
      Instruction alloc(buffer.op, chip);
      if (!alloc.operand("addr"))
        alloc.fill(*alloc.spec().findOperand("addr"), constant);
    }
  }
  writeDoubleBuffers(function.buffers);
}

/// Drops the ops that only asked for two tiles at one address.
static void dropTies(const Liveness &liveness, const Chip &chip) {
  for (const Liveness::Step &step : liveness.steps)
    if (Instruction op(step.op, chip); op && op.onlyTies())
      op->erase();
}

LogicalResult pto::planMemory(ModuleOp module, bool doubleBuffer,
                              MemoryPlan *plan) {
  const Chip &chip = getChip(module);
  Planner planner(chip, plan != nullptr);
  if (failed(planner.analyse(module)))
    return failure();
  planner.stacksFunctions =
      llvm::any_of(planner.functions,
                   [](Function &function) { return function.callsFlags; });
  if (planner.stacksFunctions)
    planner.stacksFunctions = planner.plan(Goal::Speed, /*doubles=*/false) ||
                              planner.plan(Goal::Size, /*doubles=*/false);
  bool allFit =
      planner.stacksFunctions ||
      (doubleBuffer && planner.plan(Goal::Speed, /*doubles=*/true)) ||
      planner.plan(Goal::Speed, /*doubles=*/false) ||
      (llvm::any_of(planner.functions,
                    [](Function &function) { return function.isCalled; }) &&
       planner.plan(Goal::Size, /*doubles=*/false));
  for (Function &function : planner.functions) {
    if (plan) {
      plan->push_back(
          describeTiles(function.op, function.liveness, function.buffers));
      plan->back().memories = function.memories;
    }
    if (allFit) {
      writeAddresses(function, chip, planner.stacksFunctions);
      dropTies(function.liveness, chip);
      continue;
    }
    // A callee that overflows would be blamed again at each call.
    if (llvm::all_of(function.callees, [](const Function *callee) {
          return !callee || callee->fits();
        }))
      for (const MemoryUse &use : function.memories)
        if (use.extent > use.capacity)
          reportOverflow(function, use);
  }
  return success(allFit);
}
