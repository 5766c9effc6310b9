//===- RaceChecker.h - What the chip demands of an op -----------*- C++ -*-===//

#ifndef PTO_SYNC_VERIFY_RACECHECKER_H
#define PTO_SYNC_VERIFY_RACECHECKER_H

#include "Rings.h"
#include "pto/Sync/Sync.h"

#include <map>

namespace mlir::pto::sync {

/// Applies ops to paths, and collects the faults that it meets.
class RaceChecker {
public:
  /// `rings` may be null.
  RaceChecker(Hazards &hazards, const Chip &chip, const Rings *rings)
      : hazards(hazards), chip(chip), rings(rings) {}

  const Rings *getRings() const { return rings; }

  /// Notes who may have to wait for whom. Call it for all that a kernel runs.
  void survey(const Node &node);
  /// `places` has what the path knows of each access, for `PendingAccess`.
  void access(const Node &node, Path &path,
              ArrayRef<std::optional<int64_t>> places);
  /// A set, a wait, a barrier or a buffer token.
  void synchronise(const Node &node, Path &path, int64_t id);
  /// Notes something that could not be verified.
  void skip(const Node &node, const Twine &what);
  /// Starts the next iteration of `loop`.
  void repeat(const Node &loop, Path &path);
  /// Ends `loop`, or a function, or goes back within a region of several
  /// blocks.
  static void leave(const Node &node, Path &path, bool comparable);
  /// Ends a kernel.
  void finish(const Paths &paths);

  /// Forgets the races that `other`, a look at the same module, rules out.
  void narrowBy(const RaceChecker &other);

  bool hasFaults() const { return !faults.empty(); }
  bool isSilent() const { return faults.empty() && skipped.empty(); }
  /// Emits the faults in text order, and what was skipped; fails if there are
  /// faults.
  LogicalResult report(SyncRecord *record) const;

private:
  struct Fault {
    const Node *at, *other;
    std::string message;
    StringRef note;
  };
  /// What one pipe does to memory.
  struct Interest {
    /// By `Memory`; the roots, or all ones.
    std::array<ArgumentSet, numMemories> reads = {}, writes = {};
  };

  bool mayShareBytes(const PendingAccess &earlier, const Access &later,
                     std::optional<int64_t> place);
  bool mayOverlap(const PendingAccess &earlier, const Access &later,
                  const Path &path);
  void checkLibraryFlags(const Node &node, const Path &path);
  /// Keeps one fault per node and `kind`: that with the nearest other op.
  void fault(const Node &at, unsigned kind, const Node *other, StringRef note,
             function_ref<std::string()> getMessage);

  Hazards &hazards;
  const Chip &chip;
  const Rings *rings;
  std::array<Interest, numPipes> interests;
  std::map<std::pair<unsigned, unsigned>, Fault> faults;
  std::map<unsigned, Fault> skipped;
};

} // namespace mlir::pto::sync

#endif // PTO_SYNC_VERIFY_RACECHECKER_H
