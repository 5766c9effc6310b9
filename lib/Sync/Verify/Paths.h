//===- Paths.h - The state of the pipes along paths -------------*- C++ -*-===//
//
// Verification follows each unfinished access, and notes which pipes and flags
// have learnt of its end. Paths with the same flags and control values are
// joined, and keep only what holds on both.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_SYNC_VERIFY_PATHS_H
#define PTO_SYNC_VERIFY_PATHS_H

#include "Numbers.h"
#include "Slice.h"

#include <bitset>

namespace mlir::pto::sync {

/// A pipe, a flag or an A5 buffer token: whatever can know of an access's end.
using Holder = unsigned;
constexpr Holder firstFlag = numPipes + numBufferTokens;
constexpr unsigned numHolders = firstFlag + numPipes * numPipes * numEventIds;

/// The flag with event id `id` of the pair of pipes with index `pair`.
constexpr Holder getFlagHolder(unsigned pair, unsigned id) {
  return firstFlag + pair * numEventIds + id;
}

struct PendingAccess {
  const Access *access;
  const Node *node;
  /// The outermost loop that has moved on since; null if none has.
  const Node *loop = nullptr;
  /// By how many iterations; `unrelated` if addresses cannot be compared.
  unsigned age = 0;
  /// Its address, or its roots in global memory, if the path knows them.
  std::optional<int64_t> place = {};
  /// Its slot on a ring, or -1.
  int slot = -1;
  /// The pipes that may have to wait for it.
  PipeSet conflicts = {};
  std::bitset<numHolders> knownTo = {};

  static constexpr unsigned unrelated = ~0U;
  auto getKey() const {
    return std::tuple(node->number, access, loop ? loop->number : 0, age, place,
                      slot);
  }
};

struct Path {

  /// The flags that are set, in order, with the ops that set them.
  SmallVector<std::pair<Holder, const Node *>, 4> flags;
  Numbers numbers;
  /// The arguments that are known not to be negative.
  ArgumentSet nonNegative = 0;
  /// In the order of their keys.
  SmallVector<PendingAccess, 0> pending;

  /// Tells `holder` what `pipe` knows, and that its work so far is finished.
  void signal(Pipe pipe, Holder holder);
  /// Tells `pipe` what `holder` knows.
  void receive(Holder holder, Pipe pipe, bool consumes);
  /// Adds an access that nothing knows to be finished.
  void add(const PendingAccess &fresh);
  /// Restores the order of `pending` after its keys have changed.
  void normalise();
};

using Paths = SmallVector<Path, 1>;

/// Adds `path` to `paths`. Returns the path that it changed, if any.
const Path *join(Paths &paths, Path path);
void join(Paths &paths, Paths more);

} // namespace mlir::pto::sync

#endif // PTO_SYNC_VERIFY_PATHS_H
