//===- Paths.cpp - The state of the pipes along paths ---------------------===//

#include "Paths.h"

#include "pto/Analysis/Ranges.h"

using namespace mlir;
using namespace mlir::pto;
using namespace mlir::pto::sync;

static auto getKey(Path::Variable variable) {
  return std::pair(variable.first.getAsOpaquePointer(), variable.second);
}

template <typename Numbers>
static auto findPlace(Numbers &numbers, Path::Variable variable) {
  return llvm::partition_point(numbers, [&](const auto &entry) {
    return getKey(entry.first) < getKey(variable);
  });
}

std::optional<int64_t> Path::lookup(Value value, int64_t position) const {
  const auto *place = findPlace(numbers, {value, position});
  if (place != numbers.end() && place->first == Variable(value, position))
    return place->second;
  return value.getType().isIntOrIndex() ? getConstant(value) : std::nullopt;
}

void Path::bind(Value value, std::optional<int64_t> number, int64_t position) {
  auto *place = findPlace(numbers, {value, position});
  if (place != numbers.end() && place->first == Variable(value, position))
    place = numbers.erase(place);
  if (number)
    numbers.insert(place, {{value, position}, *number});
}

void Path::forget(Value value) {
  llvm::erase_if(numbers,
                 [&](const auto &entry) { return entry.first.first == value; });
}

void Path::signal(Pipe pipe, Holder holder) {
  for (Unfinished &each : unfinished)
    if (each.access->pipe == pipe || each.knownTo[Holder(pipe)])
      each.knownTo.set(holder);
}

void Path::receive(Holder holder, Pipe pipe, bool consumes) {
  llvm::erase_if(unfinished, [&](Unfinished &each) {
    if (!each.knownTo[holder])
      return false;
    each.knownTo.set(holder, !consumes).set(Holder(pipe));
    // Nothing is issued until the scalar pipe goes on.
    return (pipe == Pipe::S && each.access->pipe != Pipe::S) ||
           llvm::all_of(each.rivals, [&](Pipe rival) {
             return each.knownTo[Holder(rival)];
           });
  });
}

static bool precedes(const Unfinished &a, const Unfinished &b) {
  return a.getKey() < b.getKey();
}

/// Of entries with one key, keeps the least known. Those that different flags
/// know of stay apart, since a wait for both finishes either.
static void mergeEqual(SmallVectorImpl<Unfinished> &entries) {
  auto isWithin = [](const Unfinished &a, const Unfinished &b) {
    return (a.knownTo & b.knownTo) == a.knownTo;
  };
  Unfinished *group = entries.begin(), *kept = group;
  for (Unfinished each : entries) {
    if (group != kept && group->getKey() != each.getKey())
      group = kept;
    if (std::any_of(group, kept,
                    [&](const Unfinished &old) { return isWithin(old, each); }))
      continue;
    kept = std::remove_if(group, kept, [&](const Unfinished &old) {
      return isWithin(each, old);
    });
    if (kept - group == numEventIds)
      while (kept != group)
        each.knownTo &= (--kept)->knownTo;
    *kept++ = each;
  }
  entries.erase(kept, entries.end());
}

void Path::normalise() {
  if (!llvm::is_sorted(unfinished, precedes))
    llvm::sort(unfinished, precedes);
  mergeEqual(unfinished);
}

const Path *sync::join(Paths &paths, Path path) {
  Path *same = llvm::find_if(paths, [&](const Path &other) {
    return other.numbers == path.numbers && other.natural == path.natural &&
           llvm::equal(llvm::make_first_range(other.flags),
                       llvm::make_first_range(path.flags));
  });
  if (same == paths.end())
    return &paths.emplace_back(std::move(path));

  SmallVector<Unfinished, 0> both;
  both.reserve(same->unfinished.size() + path.unfinished.size());
  std::merge(same->unfinished.begin(), same->unfinished.end(),
             path.unfinished.begin(), path.unfinished.end(),
             std::back_inserter(both), precedes);
  mergeEqual(both);
  bool changed = !llvm::equal(
      both, same->unfinished, [](const Unfinished &a, const Unfinished &b) {
        return a.getKey() == b.getKey() && a.knownTo == b.knownTo;
      });
  same->unfinished = std::move(both);
  return changed ? same : nullptr;
}

void sync::join(Paths &paths, Paths more) {
  for (Path &path : more)
    join(paths, std::move(path));
}
