//===- ChooseArrangement.cpp - New addresses and slots for webs -----------===//
//
// A pipe waits for another only at a web that both touch. In a loop that has
// room, each such web gets bytes of its own, and then more slots, round by
// round. The planner's packing places the rest.
//
//===----------------------------------------------------------------------===//

#include "Arrangement.h"

#include "Occupancy.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "pto/Memory/Packing.h"
#include "pto/Transforms/Trips.h"

using namespace mlir;
using namespace mlir::pto;
using namespace mlir::pto::optimise;

int64_t optimise::getStride(const Web &web, const Chip &chip) {
  return llvm::alignTo(web.getSize(), chip[web.memory].alignment);
}

namespace {
/// A web that could use more slots.
struct Candidate {
  /// An index of the memory's items.
  unsigned item;
  int loop;
  int64_t stride, waited;
  unsigned maxSlots;
};

/// Works on one memory.
class Chooser {
public:
  Chooser(Webs &all, const Room &room, Memory memory, Arrangement &arrangement)
      : all(all), room(room), memory(memory), arrangement(arrangement) {}

  void run(const Waits &waits, unsigned maxSlots);

private:
  void listItems();
  void listCandidates(const Waits &waits, unsigned maxSlots);
  SmallVector<unsigned> addSlots(MutableArrayRef<Item> grown, int64_t budget);

  Webs &all;
  const Room &room;
  Memory memory;
  Arrangement &arrangement;
  /// The first items are those of these webs.
  SmallVector<unsigned> webs;
  std::vector<Item> items;
  SmallVector<Candidate> candidates;
};
} // namespace

void Chooser::listItems() {
  DenseMap<unsigned, unsigned> itemOf;
  for (auto [index, web] : llvm::enumerate(all.webs)) {
    if (web.memory != memory)
      continue;
    itemOf[index] = items.size();
    webs.push_back(index);
    auto getPipe = [&](unsigned access) {
      return all.facts[all.accesses[access].step].pipe;
    };
    items.push_back({.bytes = getStride(web, all.chip),
                     .live = {web.live},
                     .firstPipe = getPipe(web.accesses.front()),
                     .lastPipe = getPipe(web.accesses.back()),
                     .inPlace = {}});
  }
  for (const TileAccess &source : all.accesses) {
    if (source.mayCoincideWith < 0 || all.getWeb(source).memory != memory)
      continue;
    const TileAccess &result = all.accesses[source.mayCoincideWith];
    unsigned a = itemOf[all.tiles[result.tile].web],
             b = itemOf[all.tiles[source.tile].web];
    int64_t distance = all.getBase(source) + *source.getFixedOffset() -
                       all.getBase(result) - *result.getFixedOffset();
    if (a == b)
      continue;
    items[a].inPlace.push_back({b, distance});
    items[b].inPlace.push_back({a, -distance});
  }
  for (ByteRange range : room.reserved[unsigned(memory)])
    if (llvm::none_of(llvm::drop_begin(items, webs.size()),
                      [&](const Item &old) {
                        return old.address == range.begin &&
                               old.bytes == range.end - range.begin;
                      }))
      items.push_back({.bytes = range.end - range.begin,
                       .address = range.begin,
                       .isFixed = true,
                       .live = {{0, unsigned(2 * all.steps.size() - 1)}},
                       .inPlace = {}});
}

/// How often the body of `loop` may run in all, up to `limit`.
static unsigned countTrips(Webs &all, int loop, unsigned limit) {
  int64_t count = 1;
  for (; loop >= 0 && count < limit; loop = all.getOuterLoop(loop))
    count *=
        std::min<int64_t>(all.forms.getTrips(all.getLoopOp(loop)).high, limit);
  return std::min<int64_t>(count, limit);
}

void Chooser::listCandidates(const Waits &waits, unsigned maxSlots) {
  DenseMap<int, int64_t> waitedIn;
  for (auto [item, index] : llvm::enumerate(webs)) {
    const Web &web = all.webs[index];
    int64_t waited = 0;
    bool crosses = false;
    for (unsigned access : web.accesses) {
      unsigned step = all.accesses[access].step;
      crosses |= all.facts[step].pipe != items[item].firstPipe;
      if (all.accesses[access].writes)
        waited += waits.lookup(all.steps[step].op->getLoc());
    }
    // A wait on the scalar pipe holds back the next trip in any case.
    if (web.home < 0 || !crosses || items[item].lastPipe == Pipe::S)
      continue;
    waitedIn[web.home] += waited;
    candidates.push_back(
        {unsigned(item), web.home, items[item].bytes, waited,
         canRotate(all, web) ? countTrips(all, web.home, maxSlots) : 1});
  }
  // One wait hides those behind it, so a loop's webs go together.
  auto getRank = [&](const Candidate &each) {
    return std::tuple(-waitedIn[each.loop], -int(all.loops[each.loop].depth),
                      each.loop, -each.waited / each.stride, each.stride,
                      each.item);
  };
  llvm::sort(candidates, [&](const Candidate &a, const Candidate &b) {
    return getRank(a) < getRank(b);
  });
}

/// Grows items while at most `budget` bytes are live. Returns their slots.
SmallVector<unsigned> Chooser::addSlots(MutableArrayRef<Item> grown,
                                        int64_t budget) {
  Occupancy occupancy(2 * all.steps.size());
  for (const Item &item : grown)
    occupancy.add(item.live[0], item.bytes);
  SmallVector<unsigned> slots(grown.size(), 1);
  SmallVector<const Candidate *> growing;
  for (ArrayRef<Candidate> rest = candidates; !rest.empty();) {
    ArrayRef<Candidate> loop = rest.take_while(
        [&](const Candidate &each) { return each.loop == rest[0].loop; });
    rest = rest.drop_front(loop.size());
    Span span = all.loops[loop[0].loop].span;
    auto spread = [&](int64_t sign) {
      for (const Candidate &each : loop) {
        occupancy.add(grown[each.item].live[0], -sign * each.stride);
        occupancy.add(span, sign * each.stride);
      }
    };
    spread(1);
    if (occupancy.getPeak(span) > budget) {
      spread(-1);
      arrangement.isTight = true;
      continue;
    }
    for (const Candidate &each : loop) {
      grown[each.item].live = {span};
      growing.push_back(&each);
    }
  }
  while (!growing.empty())
    llvm::erase_if(growing, [&](const Candidate *each) {
      Item &item = grown[each->item];
      if (slots[each->item] == each->maxSlots)
        return true;
      if (occupancy.getPeak(item.live[0]) + each->stride > budget) {
        arrangement.isTight |= slots[each->item] == 1;
        return true;
      }
      occupancy.add(item.live[0], each->stride);
      item.bytes += each->stride;
      ++slots[each->item];
      return false;
    });
  return slots;
}

void Chooser::run(const Waits &waits, unsigned maxSlots) {
  listItems();
  if (webs.empty())
    return;
  if (maxSlots)
    listCandidates(waits, maxSlots);
  int64_t capacity = room.capacities[unsigned(memory)];
  // What is live at once may still not fit, for the gaps between.
  for (int64_t eighths : {8, 7, 6, 0}) {
    std::vector<Item> grown = items;
    SmallVector<unsigned> slots = addSlots(grown, capacity * eighths / 8);
    place(grown, all, capacity, all.chip[memory].alignment, Goal::Speed);
    if (llvm::all_of(grown, [&](const Item &item) {
          return item.isFixed || item.address + item.bytes <= capacity;
        })) {
      for (auto [web, item, count] : llvm::zip(webs, grown, slots))
        arrangement.places[web] = {item.address, count};
      return;
    }
    if (candidates.empty())
      break;
  }
  arrangement.failed.set(unsigned(memory));
}

Arrangement optimise::chooseArrangement(Webs &webs, const Room &room,
                                        const Waits &waits, unsigned maxSlots) {
  Arrangement arrangement = {std::vector<Arrangement::Place>(webs.webs.size())};
  for (unsigned memory = 0; memory < numMemories; ++memory)
    if (room.open[memory])
      Chooser(webs, room, Memory(memory), arrangement).run(waits, maxSlots);
  return arrangement;
}
