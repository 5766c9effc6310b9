//===- Sync.h - Inserts and verifies synchronisation ------------*- C++ -*-===//
//
// All three stages need every tile to have its address.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_SYNC_SYNC_H
#define PTO_SYNC_SYNC_H

#include "mlir/IR/BuiltinOps.h"
#include "pto/Target/Chip.h"

namespace mlir::pto {

/// Plain data for a report. Ops are known by their locations, which outlive
/// them.
struct SyncRecord {
  /// An inserted flag with its wait, or a barrier.
  struct Ordering {
    std::string function;
    /// Equal for a barrier.
    Pipe from, to;
    /// The event ids that it takes in turn; none for a barrier.
    SmallVector<unsigned, 2> ids;
    /// How many loop iterations it spans.
    unsigned distance;
    /// The ops whose hazard called for it; null if none did.
    LocationAttr earlier, later;
    /// What those two share, and what `--explain-sync` says of it.
    std::string subject, explanation;
    /// The first ops with effects after its set and after its wait; null if
    /// there is none. A barrier is both.
    LocationAttr afterSet = {}, afterWait = {};
    /// The ops that were inserted for it, with those that prime and drain it
    /// round a loop. Each has a location of its own, which names no place.
    SmallVector<Location, 2> sites = {};
  };
  /// A fault that verification found.
  struct Finding {
    LocationAttr at;
    /// The other op; null if there is none.
    LocationAttr other;
    std::string message;
  };
  std::vector<Ordering> orderings;
  std::vector<Finding> findings;
  unsigned numSites = 0;
};

struct SyncOptions {
  /// Only ids below this are used.
  unsigned eventIds = numEventIds;
  /// Whether each inserted op gets a comment.
  bool explain = false;
  SyncRecord *record = nullptr;
};

/// Orders all hazards in the functions that have no flags of their own.
LogicalResult insertSync(ModuleOp module, const SyncOptions &options);

/// Puts a barrier on all pipes before every op that may be part of a hazard.
LogicalResult insertBarriers(ModuleOp module, const SyncOptions &options);

/// Reports each race and each misuse of a flag as an error.
LogicalResult verifySync(ModuleOp module, SyncRecord *record = nullptr);

enum class Verdict : uint8_t { Sound, Undecided, Faulty };

/// The same with no messages and a limit on its work, of which a unit is about
/// 200 instructions.
Verdict screenSync(ModuleOp module, int64_t allowance);

} // namespace mlir::pto

#endif // PTO_SYNC_SYNC_H
