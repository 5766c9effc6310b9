//===- Referee.h - What the chip demands of one op on one path --*- C++ -*-===//

#ifndef PTO_LIB_SYNC_REFEREE_H
#define PTO_LIB_SYNC_REFEREE_H

#include "Paths.h"
#include "pto/Sync/Sync.h"

#include <map>

namespace mlir::pto::sync {

/// Applies ops to paths, and collects the faults that it meets.
class Referee {
public:
  Referee(Hazards &hazards, const Chip &chip) : hazards(hazards), chip(chip) {}

  /// Notes who may have to wait for whom. Call it for all that a kernel runs.
  void survey(const Line &line);
  void access(const Line &line, Path &path);
  /// A set, a wait, a barrier or a buffer token.
  void synchronise(const Line &line, Path &path);
  /// Starts the next iteration of `loop`.
  void repeat(const Line &loop, Path &path);
  /// Ends `loop`, or a function, or goes back within a region of several
  /// blocks.
  static void leave(const Line &line, Path &path, bool comparable);
  /// Ends a kernel.
  void finish(const Paths &paths);

  /// Emits the faults in text order; fails if there are any.
  LogicalResult report(SyncRecord *record) const;

private:
  struct Fault {
    const Line *at, *other;
    std::string message;
    StringRef note;
  };
  /// What one pipe does to memory.
  struct Interest {
    /// By `Memory`; the roots, or all ones.
    std::array<ArgumentSet, numMemories> reads = {}, writes = {};
  };

  bool mayMeet(const Unfinished &earlier, const Access &later,
               const Path &path);
  void checkLibraryFlags(const Line &line, const Path &path);
  /// Keeps one fault per line and `kind`: that with the nearest other op.
  void fault(const Line &at, unsigned kind, const Line *other, StringRef note,
             function_ref<std::string()> getMessage);

  Hazards &hazards;
  const Chip &chip;
  std::array<Interest, numPipes> interests;
  std::map<std::pair<unsigned, unsigned>, Fault> faults;
};

} // namespace mlir::pto::sync

#endif // PTO_LIB_SYNC_REFEREE_H
