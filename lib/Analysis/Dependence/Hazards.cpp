//===- Hazards.cpp - Whether two accesses can overlap ---------------------===//

#include "pto/Analysis/Hazards.h"

#include "pto/Dialect/Scalars.h"

#include <numeric>

using namespace mlir;
using namespace mlir::pto;

static constexpr int64_t unbounded = Interval::unbounded;
/// The most comparisons that one search for a distance may make.
static constexpr unsigned maxProbes = 40;

StringRef pto::getName(Pipe pipe) {
  return enums::PipeMode[pipe].spelling.split('_').second;
}

PipeSet Hazards::getConflictingPipes(const Access &access) const {
  PipeSet conflicts = writers[unsigned(access.bytes->memory)];
  if (access.writes)
    conflicts |= readers[unsigned(access.bytes->memory)];
  bool isInOrder =
      chip.keepsOrder(access.pipe) || access.style == Access::Signal;
  return isInOrder ? conflicts.without(access.pipe) : conflicts;
}

std::optional<int64_t> Hazards::getConstant(Value value) {
  if (isa<TileBufType>(value.getType()))
    return handles.getFixedAddress(value);
  if (!isa<ViewType>(value.getType()) && !isPointer(value.getType()))
    return pto::getConstant(value);
  ArgumentSet roots = footprints.get(value).roots;
  auto function = value.getParentRegion()->getParentOfType<func::FuncOp>();
  return llvm::has_single_bit(roots) || !bodies[function]->facts.isCalled
             ? std::optional(int64_t(roots))
             : std::nullopt;
}

/// Whether two tiles start at one address wherever they overlap.
static bool coincideOrAreApart(const Footprint &a, const Footprint &b) {
  for (Interval first : a.starts.values)
    for (Interval second : b.starts.values)
      if (first.low != second.low && first.low < second.low + b.bytes &&
          second.low < first.low + a.bytes)
        return false;
  return true;
}

bool Hazards::isHarmless(const Access &earlier, const Access &later) {
  if (earlier.style == Access::Atomic && later.style == Access::Atomic)
    return true;
  if (earlier.pipe != later.pipe)
    return false;
  // The later op trails the earlier one by the whole length of the tile.
  bool trails = earlier.writes && later.reads && earlier.streamedBytes &&
                earlier.streamedBytes == later.streamedBytes &&
                coincideOrAreApart(*earlier.bytes, *later.bytes);
  return trails || earlier.style == Access::Signal;
}

const Window *Hazards::getWindow(const Access &access, Assumption &assumption) {
  auto [entry, isNew] = assumption.windows.try_emplace(&access);
  bool isTile = access.handle && isa<TileBufType>(access.handle.getType());
  if (isNew && access.style != Access::Signal &&
      (access.isComputed || isTile)) {
    Instruction instruction(access.op, chip);
    int offset = instruction ? instruction.spec().elementOffset : -1;
    std::optional<Window> window = findWindow(
        access.handle,
        offset < 0 ? Value() : instruction.operand(offset).value(),
        llvm::any_of(access.op->getOperandTypes(), llvm::IsaPred<ViewType>) &&
            instruction && !instruction.ownFlags(),
        assumption.forms, handles, footprints);
    if (window && isTile && instruction && !access.writes)
      if (std::optional<Window> part = findReadWindow(
              instruction, access.handle, assumption.forms, handles)) {
        part->start = assumption.forms.add(window->start, part->start);
        window = part;
      }
    if (window)
      entry->second = std::make_unique<Window>(std::move(*window));
  }
  return entry->second.get();
}

bool Footprint::collides(const Footprint &later, int64_t shift) const {
  auto period = int64_t(starts.values.size());
  return llvm::any_of(llvm::seq(period), [&](int64_t phase) {
    Interval first = starts.values[phase];
    Interval second = later.starts.values[llvm::mod(phase + shift, period)];
    return first.low < second.high + later.bytes &&
           second.low < first.high + bytes;
  });
}

static bool rotateTogether(const Choices &a, const Choices &b) {
  return a.selector && b.selector && a.values.size() == b.values.size();
}

bool Hazards::overlap(const Access &earlier, const Access &later, Lag lag,
                      Assumption &assumption) {
  const Choices &first = earlier.bytes->starts, &second = later.bytes->starts;
  if (rotateTogether(first, second) && lag.depth != 0) {
    auto period = int64_t(first.values.size());
    int64_t end =
        std::min(lag.iterations.high + 1, lag.iterations.low + period);
    if (llvm::none_of(llvm::seq(lag.iterations.low, end),
                      [&](int64_t distance) {
                        Interval shift = strict.forms.subtract(
                            *second.selector, *first.selector,
                            {lag.depth, Interval::of(distance)}, period);
                        return !shift.isPoint() ||
                               earlier.bytes->collides(*later.bytes, shift.low);
                      }))
      return false;
  }
  const Window *a = getWindow(earlier, assumption),
               *b = a ? getWindow(later, assumption) : nullptr;
  return !b || !areDisjoint(*a, *b, lag, assumption.forms);
}

ArgumentSet Hazards::getAssumptions(const Access &earlier,
                                    const Access &later) {
  const Window *a = getWindow(earlier, optimistic),
               *b = a ? getWindow(later, optimistic) : nullptr;
  return b ? a->start.assumed | b->start.assumed : 0;
}

/// Gallops over the distances at which they are disjoint.
std::optional<unsigned> Hazards::findFirst(const Access &earlier,
                                           const Access &later, Operation *loop,
                                           Assumption &assumption) {
  if (!loop)
    return overlap(earlier, later, Lag::sameIteration(), assumption)
               ? std::optional(0U)
               : std::nullopt;
  unsigned depth = getDepth(loop->getBlock()) + 1;
  int64_t trips = getTrips(loop).high,
          last = trips < unbounded ? trips - 1 : unbounded;
  auto overlapWithin = [&](int64_t low, int64_t high) {
    return overlap(earlier, later, {depth, {low, std::min(high, last)}},
                   assumption);
  };
  int64_t distance = 1, width = 1;
  for (unsigned probe = 0; probe < maxProbes && distance < 1 << 20; ++probe) {
    if (distance > last || !overlapWithin(distance, last))
      return std::nullopt;
    while (overlapWithin(distance, distance + width - 1))
      if ((width /= 2) == 0)
        return distance;
    distance += width;
    width *= 2;
  }
  return distance;
}

Distance Hazards::findDistance(const Access &earlier, const Access &later,
                               Operation *loop) {
  std::optional<unsigned> distance = findFirst(earlier, later, loop, strict);
  if (ArgumentSet assumed = distance ? getAssumptions(earlier, later) : 0)
    if (std::optional<unsigned> hope =
            findFirst(earlier, later, loop, optimistic);
        !hope || *hope > *distance)
      return {hope, assumed};
  return {distance};
}

bool Hazards::mayOverlap(const Access &earlier, const Access &later, Lag lag,
                         ArgumentSet nonNegative) {
  return overlap(earlier, later, lag, strict) &&
         (!nonNegative || (getAssumptions(earlier, later) & ~nonNegative) ||
          overlap(earlier, later, lag, optimistic));
}

bool Hazards::hasOwnTurn(const Access &access, Operation *loop,
                         unsigned period) {
  const Choices &starts = access.bytes->starts;
  if (!starts.selector || !starts.turn || starts.values.size() % period != 0)
    return false;
  LinearForms &forms = strict.forms;
  Interval advance =
      forms.subtract(*starts.selector, *starts.selector,
                     {getDepth(loop->getBlock()) + 1, Interval::of(1)}, period);
  return advance.isPoint() && llvm::mod(advance.low, period) == 1 &&
         !forms
              .subtract(*starts.selector, forms.getIteration(loop),
                        Lag::sameIteration(), period)
              .isPoint();
}

bool Hazards::meetInSameTurn(const Access &earlier, const Access &later,
                             Operation *loop, const Access *pacer,
                             unsigned period) {
  const Choices &first = earlier.bytes->starts, &second = later.bytes->starts;
  if (!rotateTogether(first, second) || first.values.size() % period != 0)
    return false;
  Linear turn =
      pacer ? *pacer->bytes->starts.selector : strict.forms.getIteration(loop);
  auto getLead = [&](const Choices &starts) {
    return strict.forms.subtract(*starts.selector, turn, Lag::sameIteration(),
                                 period);
  };
  Interval before = getLead(first), after = getLead(second);
  return before.isPoint() && after.isPoint() &&
         llvm::none_of(
             llvm::seq(int64_t(first.values.size())), [&](int64_t shift) {
               return (shift - after.low + before.low) % int64_t(period) != 0 &&
                      earlier.bytes->collides(*later.bytes, shift);
             });
}

unsigned Hazards::getPeriod(const Access &earlier, const Access &later,
                            Operation *loop) {
  const Choices &first = earlier.bytes->starts, &second = later.bytes->starts;
  if (!rotateTogether(first, second))
    return 1;
  unsigned depth = getDepth(loop->getBlock()) + 1, period = first.values.size(),
           common = period;
  for (unsigned distance = 1; distance < period; ++distance) {
    Interval shift =
        strict.forms.subtract(*second.selector, *first.selector,
                              {depth, Interval::of(distance)}, period);
    if (!shift.isPoint() || earlier.bytes->collides(*later.bytes, shift.low))
      common = std::gcd(common, distance);
  }
  return common;
}
