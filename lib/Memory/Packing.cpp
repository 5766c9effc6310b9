//===- Packing.cpp - Addresses for blocks of one memory -------------------===//
//
// If everything fits side by side, nothing is shared. Otherwise items take the
// cheapest address in order of appearance; if that runs out of room, they are
// packed as tightly as a short search can. Last, each moves to a cheaper
// address for as long as there is one.
//
//===----------------------------------------------------------------------===//

#include "pto/Memory/Packing.h"

#include "llvm/ADT/IntervalTree.h"

#include <map>

using namespace mlir;
using namespace mlir::pto;

int64_t pto::getExtent(ArrayRef<Item> items) {
  int64_t extent = 0;
  for (const Item &item : items)
    extent = std::max(extent, item.address + item.bytes);
  return extent;
}

Pressure pto::getPeakPressure(ArrayRef<Item> items) {
  // At one moment, ends come before beginnings.
  std::vector<std::tuple<unsigned, bool, const Item *>> events;
  for (const Item &item : items)
    for (Span span : item.live) {
      events.push_back({span.begin, true, &item});
      events.push_back({span.end + 1, false, &item});
    }
  llvm::sort(events);
  // How many more fixed items cover the bytes from each address on.
  std::map<int64_t, int> changes;
  int64_t movable = 0, fixed = 0;
  Pressure peak;
  for (auto [moment, begins, item] : events) {
    int sign = begins ? 1 : -1;
    if (item->isFixed) {
      for (auto [address, change] : {std::pair(item->address, sign),
                                     {item->address + item->bytes, -sign}})
        if (!(changes[address] += change))
          changes.erase(address);
      fixed = 0;
      for (int64_t depth = 0, last = 0; auto [address, change] : changes) {
        fixed += depth ? address - last : 0;
        depth += change;
        last = address;
      }
    } else {
      movable += sign * item->bytes;
    }
    if (movable + fixed > peak.bytes)
      peak = {movable + fixed, moment};
  }
  return peak;
}

namespace {
constexpr int64_t unplaced = -1;
/// How many earlier and later spans count as near to a span.
constexpr unsigned numNear = 16;
/// Searches repeat until they have looked at about this many neighbours.
constexpr int64_t workLimit = 2'000'000;

struct Piece {
  Span span;
  unsigned item;
};

class Packer {
public:
  Packer(MutableArrayRef<Item> items, const ProgramOrder &program,
         int64_t capacity, int64_t alignment);

  void run(Goal goal);

private:
  /// From `address` on, starting there has more or fewer clashes and costs.
  struct Change {
    int64_t address;
    int clashes;
    int64_t cost;
  };

  void mark(int64_t from, int64_t to, int clashes, int64_t cost);
  void markClashes(unsigned index);
  void markCosts(unsigned index);
  int64_t findAddress(unsigned index, bool weighCosts);
  void placeAll(ArrayRef<unsigned> order, bool weighCosts);
  void pack(int64_t target);
  void spread();

  MutableArrayRef<Item> items;
  const ProgramOrder &program;
  int64_t capacity, alignment;
  /// The items that are not fixed, as they first appear.
  std::vector<unsigned> movable;
  std::vector<Piece> byBegin, byEnd;
  using Tree = llvm::IntervalTree<unsigned, unsigned>;
  Tree::Allocator allocator;
  Tree tree{allocator};
  std::vector<Change> changes;
  int64_t work = 0;
};
} // namespace

Packer::Packer(MutableArrayRef<Item> items, const ProgramOrder &program,
               int64_t capacity, int64_t alignment)
    : items(items), program(program), capacity(capacity), alignment(alignment) {
  for (auto [index, item] : llvm::enumerate(items))
    for (Span span : item.live) {
      byBegin.push_back({span, unsigned(index)});
      tree.insert(span.begin, span.end, index);
    }
  tree.create();
  byEnd = byBegin;
  llvm::stable_sort(
      byBegin, [](Piece a, Piece b) { return a.span.begin < b.span.begin; });
  llvm::stable_sort(byEnd,
                    [](Piece a, Piece b) { return a.span.end < b.span.end; });
  for (auto [span, index] : byBegin)
    if (!items[index].isFixed && span.begin == items[index].live.front().begin)
      movable.push_back(index);
}

/// The pieces that begin at `moment` or later.
static ArrayRef<Piece> beginningFrom(ArrayRef<Piece> byBegin, unsigned moment) {
  return {llvm::partition_point(
              byBegin, [&](Piece piece) { return piece.span.begin < moment; }),
          byBegin.end()};
}

/// The pieces that end before `moment`.
static ArrayRef<Piece> endingBefore(ArrayRef<Piece> byEnd, unsigned moment) {
  return {byEnd.begin(), llvm::partition_point(byEnd, [&](Piece piece) {
            return piece.span.end < moment;
          })};
}

/// Charges the start addresses from `from` up to, but without, `to`.
void Packer::mark(int64_t from, int64_t to, int clashes, int64_t cost) {
  auto align = [&](int64_t address) -> int64_t {
    return llvm::alignToPowerOf2(std::max<int64_t>(address, 0), alignment);
  };
  changes.push_back({align(from), clashes, cost});
  changes.push_back({align(to), -clashes, -cost});
}

void Packer::markClashes(unsigned index) {
  const Item &item = items[index];
  auto avoid = [&](unsigned otherIndex) {
    if (const Item &other = items[otherIndex]; other.address != unplaced)
      mark(other.address - item.bytes + 1, other.address + other.bytes, 1, 0);
  };
  for (Span span : item.live) {
    for (const auto *interval : tree.getContaining(span.begin))
      avoid(interval->value());
    for (Piece piece : beginningFrom(byBegin, span.begin + 1)) {
      if (piece.span.begin > span.end)
        break;
      avoid(piece.item);
    }
  }
  for (auto [other, distance] : item.inPlace) {
    avoid(other);
    if (int64_t base = items[other].address; base != unplaced)
      mark(base + distance, base + distance + 1, -1, 0);
  }
}

/// Whoever takes bytes over must wait until their last user is done. That costs
/// most between different pipes, soon after that use, and in inner loops.
void Packer::markCosts(unsigned index) {
  const Item &item = items[index];
  for (Span span : item.live) {
    int loop = program.steps[span.begin / 2].loop;
    auto charge = [&](Piece piece, bool isEarlier, int64_t distance,
                      unsigned depth) {
      const Item &other = items[piece.item];
      if (other.address == unplaced)
        return;
      bool samePipe = isEarlier ? other.lastPipe == item.firstPipe
                                : item.lastPipe == other.firstPipe;
      int64_t weight = int64_t(samePipe ? 1 : 32)
                       << (16 + 2 * std::min(depth, 6U));
      mark(other.address - item.bytes + 1, other.address + other.bytes, 0,
           weight / (distance + 2));
    };
    auto getDepth = [&](unsigned moment) {
      int around = program.steps[moment / 2].loop;
      return around < 0 ? 0 : program.loops[around].depth;
    };
    for (Piece piece : endingBefore(byEnd, span.begin).take_back(numNear))
      charge(piece, true, span.begin - piece.span.end,
             std::min(getDepth(span.begin), getDepth(piece.span.end)));
    for (Piece piece : beginningFrom(byBegin, span.end + 1).take_front(numNear))
      charge(piece, false, piece.span.begin - span.end,
             std::min(getDepth(span.end), getDepth(piece.span.begin)));
    if (loop < 0)
      continue;
    // The same, from one trip of the loop to the next.
    auto [body, depth] = program.loops[loop];
    int64_t trip = body.end - body.begin;
    for (Piece piece : endingBefore(byEnd, body.end).take_back(numNear))
      if (piece.span.begin > span.end)
        charge(piece, true, trip + span.begin - piece.span.end, depth);
    for (Piece piece : beginningFrom(byBegin, body.begin).take_front(numNear))
      if (piece.span.end < span.begin && span.end < body.end)
        charge(piece, false, trip + piece.span.begin - span.end, depth);
  }
}

/// The cheapest free address within the capacity, the lowest among equals; or
/// else the lowest free address beyond it.
int64_t Packer::findAddress(unsigned index, bool weighCosts) {
  items[index].address = unplaced;
  changes.assign(1, {0, 0, 0});
  markClashes(index);
  if (weighCosts)
    markCosts(index);
  work += changes.size();
  llvm::sort(changes, [](const Change &a, const Change &b) {
    return a.address < b.address;
  });
  int64_t best = unplaced, bestCost = 0, cost = 0, clashes = 0;
  for (auto change = changes.begin(); change != changes.end();) {
    int64_t address = change->address;
    for (; change != changes.end() && change->address == address; ++change) {
      clashes += change->clashes;
      cost += change->cost;
    }
    if (!clashes &&
        (best == unplaced ||
         (cost < bestCost && address + items[index].bytes <= capacity))) {
      best = address;
      bestCost = cost;
    }
  }
  return best;
}

void Packer::placeAll(ArrayRef<unsigned> order, bool weighCosts) {
  for (unsigned index : order)
    items[index].address = unplaced;
  for (unsigned index : order)
    items[index].address = findAddress(index, weighCosts);
}

/// Looks for a plan that ends at `target` or below, and keeps the lowest.
/// Whatever sticks out is placed earlier in the next try.
void Packer::pack(int64_t target) {
  std::vector<int64_t> best;
  int64_t bestExtent = INT64_MAX;
  std::vector<unsigned> bySize = movable, byAppearance = movable;
  llvm::stable_sort(bySize, [&](unsigned a, unsigned b) {
    return items[a].bytes > items[b].bytes;
  });
  work = 0;
  for (unsigned attempt = 0; bestExtent > target && attempt < 200 &&
                             (attempt < 2 || work < workLimit);
       ++attempt) {
    std::vector<unsigned> &order = attempt % 2 ? byAppearance : bySize;
    placeAll(order, /*weighCosts=*/false);
    if (int64_t extent = getExtent(items); extent < bestExtent) {
      bestExtent = extent;
      best.clear();
      for (const Item &item : items)
        best.push_back(item.address);
    }
    std::stable_partition(order.begin(), order.end(), [&](unsigned index) {
      return items[index].address + items[index].bytes > target;
    });
  }
  for (auto [item, address] : llvm::zip(items, best))
    item.address = address;
}

void Packer::spread() {
  bool moved = true;
  for (unsigned round = 0; moved && round < 3 && work < workLimit; ++round) {
    moved = false;
    for (unsigned index : movable) {
      int64_t before = items[index].address;
      items[index].address = findAddress(index, /*weighCosts=*/true);
      moved |= items[index].address != before;
    }
  }
}

void Packer::run(Goal goal) {
  int64_t peak = getPeakPressure(items).bytes;
  if (peak > capacity)
    return placeAll(movable, /*weighCosts=*/false);
  if (goal == Goal::Size)
    return pack(peak);
  placeAll(movable, /*weighCosts=*/true);
  if (getExtent(items) > capacity) {
    pack(capacity);
    work = 0;
  }
  if (getExtent(items) <= capacity)
    spread();
}

void pto::place(MutableArrayRef<Item> items, const ProgramOrder &program,
                int64_t capacity, int64_t alignment, Goal goal) {
  int64_t extent = 0;
  for (const Item &item : items)
    if (item.isFixed)
      extent = std::max(extent, item.address + item.bytes);
  for (Item &item : items)
    if (!item.isFixed) {
      item.address = llvm::alignToPowerOf2(extent, alignment);
      extent = item.address + item.bytes;
    }
  if (goal == Goal::Speed && extent <= capacity)
    return;
  // Far beyond the capacity, a better failure is not worth the time.
  if (items.size() < 1000 || getPeakPressure(items).bytes <= capacity)
    Packer(items, program, capacity, alignment).run(goal);
}
