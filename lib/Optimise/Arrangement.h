//===- Arrangement.h - New addresses and slots for webs ---------*- C++ -*-===//

#ifndef PTO_OPTIMISE_ARRANGEMENT_H
#define PTO_OPTIMISE_ARRANGEMENT_H

#include "Webs.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::pto::optimise {

/// The cycles that the ops at each location waited to overwrite a tile.
using Waits = DenseMap<Location, int64_t>;

struct Arrangement {
  struct Place {
    /// That of the first slot; absent if its memory stays as it is.
    std::optional<int64_t> address = {};
    /// The trips of the web's home take them in turn.
    unsigned slots = 1;
    bool operator==(const Place &) const = default;
  };
  /// By web.
  std::vector<Place> places;
  /// The memories for which no arrangement was found.
  MemorySet failed = {};
  /// Whether a web lacks slots for want of room.
  bool isTight = false;
};

/// The distance between the slots of `web`.
int64_t getStride(const Web &web, const Chip &chip);

/// With `maxSlots` 0, it only finds out whether the webs fit.
Arrangement chooseArrangement(Webs &webs, const Room &room, const Waits &waits,
                              unsigned maxSlots);

/// Gives the function of `webs`, or its clone in `clones`, that arrangement.
void applyArrangement(Webs &webs, const Arrangement &arrangement,
                      const IRMapping &clones);

/// Whether the allocations of `web` can be made anew on each trip of its home.
bool canRotate(Webs &webs, const Web &web);

/// Gives just one slot to each multi-buffer that keeps nothing from one choice
/// of a slot to the next. Returns whether any had more, and so `webs` is stale.
bool collapseSlots(Webs &webs);

/// What `arrangement` changes.
SmallVector<Remark, 0> describeArrangement(Webs &webs,
                                           const Arrangement &arrangement);

} // namespace mlir::pto::optimise

#endif // PTO_OPTIMISE_ARRANGEMENT_H
