//===- Paths.cpp - The state of the pipes along paths ---------------------===//

#include "Paths.h"

using namespace mlir;
using namespace mlir::pto;
using namespace mlir::pto::sync;

void Path::signal(Pipe pipe, Holder holder) {
  for (PendingAccess &each : pending)
    if (each.access->pipe == pipe || each.knownTo[Holder(pipe)])
      each.knownTo.set(holder);
}

void Path::receive(Holder holder, Pipe pipe, bool consumes) {
  llvm::erase_if(pending, [&](PendingAccess &each) {
    if (!each.knownTo[holder])
      return false;
    each.knownTo.set(holder, !consumes).set(Holder(pipe));
    // Nothing is issued until the scalar pipe goes on.
    return (pipe == Pipe::S && each.access->pipe != Pipe::S) ||
           llvm::all_of(each.conflicts, [&](Pipe conflict) {
             return each.knownTo[Holder(conflict)];
           });
  });
}

static bool precedes(const PendingAccess &a, const PendingAccess &b) {
  return a.node != b.node       ? a.node->number < b.node->number
         : a.access != b.access ? a.access < b.access
                                : a.getKey() < b.getKey();
}

static bool hasSameKey(const PendingAccess &a, const PendingAccess &b) {
  return a.access == b.access && a.node == b.node && a.age == b.age &&
         a.slot == b.slot && a.loop == b.loop && a.place == b.place;
}

/// Of entries with one key, keeps the least known. Those that different flags
/// know of stay apart, since a wait for both finishes either.
static void mergeEqual(SmallVectorImpl<PendingAccess> &entries) {
  auto isWithin = [](const PendingAccess &a, const PendingAccess &b) {
    return (a.knownTo & b.knownTo) == a.knownTo;
  };
  PendingAccess *group = entries.begin(), *kept = group;
  for (const PendingAccess &entry : entries) {
    if (group == kept || !hasSameKey(*group, entry)) {
      if (group = kept++; group != &entry)
        *group = entry;
      continue;
    }
    PendingAccess each = entry;
    if (std::any_of(group, kept, [&](const PendingAccess &old) {
          return isWithin(old, each);
        }))
      continue;
    kept = std::remove_if(group, kept, [&](const PendingAccess &old) {
      return isWithin(each, old);
    });
    if (kept - group == numEventIds)
      while (kept != group)
        each.knownTo &= (--kept)->knownTo;
    *kept++ = each;
  }
  entries.erase(kept, entries.end());
}

void Path::add(const PendingAccess &fresh) {
  auto [first, last] =
      std::equal_range(pending.begin(), pending.end(), fresh, precedes);
  if (first == last) {
    pending.insert(first, fresh);
    return;
  }
  *first = fresh;
  pending.erase(first + 1, last);
}

void Path::normalise() {
  if (!llvm::is_sorted(pending, precedes))
    llvm::sort(pending, precedes);
  mergeEqual(pending);
}

const Path *sync::join(Paths &paths, Path path) {
  Path *same = llvm::find_if(paths, [&](const Path &other) {
    return other.nonNegative == path.nonNegative &&
           llvm::equal(llvm::make_first_range(other.flags),
                       llvm::make_first_range(path.flags)) &&
           other.numbers.residues == path.numbers.residues &&
           other.numbers.bounds == path.numbers.bounds &&
           other.numbers == path.numbers;
  });
  if (same == paths.end())
    return &paths.emplace_back(std::move(path));

  auto isSame = [](const PendingAccess &a, const PendingAccess &b) {
    return hasSameKey(a, b) && a.knownTo == b.knownTo;
  };
  if (llvm::equal(path.pending, same->pending, isSame))
    return nullptr;
  SmallVector<PendingAccess, 0> both;
  both.reserve(same->pending.size() + path.pending.size());
  std::merge(same->pending.begin(), same->pending.end(), path.pending.begin(),
             path.pending.end(), std::back_inserter(both), precedes);
  mergeEqual(both);
  bool changed = !llvm::equal(both, same->pending, isSame);
  same->pending = std::move(both);
  return changed ? same : nullptr;
}

void sync::join(Paths &paths, Paths more) {
  for (Path &path : more)
    join(paths, std::move(path));
}
