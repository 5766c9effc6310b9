//===- Estimate.h - How long a kernel takes, and why ------------*- C++ -*-===//
//
// Runs a kernel's scalar code, and plays its calls on a model of the pipes.
// docs/estimate.md describes the model.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_ESTIMATE_ESTIMATE_H
#define PTO_ESTIMATE_ESTIMATE_H

#include "mlir/IR/BuiltinOps.h"
#include "pto/Target/Chip.h"

namespace mlir::pto {

struct SourceMap;

/// Plain data that outlives the IR. Times are cycles of the slowest block.
struct KernelEstimate {
  /// An op of the input, or a flag or barrier that a stage made for one.
  struct Site {
    /// `TLOAD`.
    std::string name;
    Location loc;
  };
  /// One pipe of one core.
  struct Track {
    /// An index of `cores`.
    unsigned core;
    Pipe pipe;
  };
  struct Load {
    Track track;
    int64_t cycles;
  };
  /// All the times that one op waited for one other.
  struct Wait {
    enum Kind : uint8_t {
      /// For what the other writes.
      Data,
      /// To overwrite what the other uses.
      Reuse,
      Barrier,
      OtherCore,
      /// For an op with which it has no tile in common.
      Order,
    };
    Kind kind;
    Track track;
    int64_t cycles, count;
    /// Indices of `sites`; `awaited` is -1 if no op has run before.
    int waiter, awaited;
    std::string tile;
    /// Whether it holds back no call, and only awaits the end of the kernel.
    bool isAtEnd;
  };
  struct Event {
    Track track;
    unsigned site;
    /// Its pipe is busy until `end`, and its results are there at `done`.
    int64_t start, end, done;
    bool isCritical = false;
  };
  /// A flag or a cross-core transfer between two `events`.
  struct Flow {
    unsigned from, to;
  };
  /// Time on the critical path; `site` is -1 for scalar code.
  struct Share {
    int site;
    int64_t cycles;
  };

  std::string name;
  /// Those that it reaches.
  SmallVector<std::string> functions;
  const Chip *chip = nullptr;
  /// `cube`, `vector 0` and so on.
  SmallVector<std::string, 3> cores;
  unsigned blocks = 1, slowestBlock = 0;
  /// Blocks beyond the chip's cores wait for a later round.
  unsigned rounds = 1;
  int64_t blockCycles = 0;
  /// Each guess that the result rests on, as a phrase.
  std::vector<std::string> assumptions;
  /// Whether a scalar's default is among them.
  bool usesDefaults = false;
  std::vector<Site> sites;
  std::vector<Load> loads;
  /// The costliest first.
  std::vector<Wait> waits;
  std::vector<Share> shares;
  std::vector<std::string> advice;

  /// The start of the run, if it was asked for.
  std::vector<Event> events;
  std::vector<Flow> flows;
  bool isCut = false;

  int64_t getCycles() const { return blockCycles * rounds; }
  double toMicroseconds(int64_t cycles) const {
    return double(cycles) / chip->timing.cyclesPerMicrosecond;
  }
  /// `MTE2`, or `cube MTE2` if there are several cores.
  std::string getName(Track track) const;
  /// `TLOAD (gate.py:250, line 13)`.
  std::string describe(int site) const;
  /// What waits for what, and for how long.
  std::string describe(const Wait &wait) const;
  const Load &getBusiest() const;
};

struct EstimateOptions {
  /// Names, each with the text of its value. The last of a name counts.
  ArrayRef<std::pair<std::string, std::string>> arguments = {};
  /// 0 if it is not given.
  unsigned blocks = 0;
  /// How many events to keep for each kernel.
  unsigned maxEvents = 0;
  /// Whether to list the waits, and whether also to find the critical path and
  /// to try remedies.
  bool listsWaits = true, explains = true;
  /// The steps of all the runs of one kernel before its loops are sampled.
  int64_t stepBudget = 1'500'000;
  /// Whether to skip the trips of a loop that repeat earlier ones.
  bool extrapolates = true;
  /// The value of a size that is not given.
  int64_t defaultSize = 128;
  /// Tells the C++ names of values, if it is given.
  const SourceMap *names = nullptr;
  /// If given, a kernel that fails is only left out. After its error, this is
  /// told the functions that it reaches.
  function_ref<void(ArrayRef<std::string>)> onFailure = nullptr;
};

namespace estimate {
struct Program;
} // namespace estimate

class Estimator {
public:
  /// Every tile needs its address. `module` may change afterwards.
  explicit Estimator(ModuleOp module);
  ~Estimator();

  /// For each kernel in turn. Reports a hang, a loop that never ends, and a
  /// value that does not suit its name. Names that it lacks are ignored.
  FailureOr<std::vector<KernelEstimate>>
  run(const EstimateOptions &options) const;

  /// For each value that an argument can set, all its names.
  std::vector<SmallVector<std::string, 4>>
  getArgumentNames(const SourceMap *names) const;

private:
  std::unique_ptr<estimate::Program> program;
};

/// The text of --estimate.
std::string formatEstimates(ArrayRef<KernelEstimate> kernels);

/// The events of `kernels` as Trace Event JSON.
std::string formatTrace(ArrayRef<KernelEstimate> kernels);

} // namespace mlir::pto

#endif // PTO_ESTIMATE_ESTIMATE_H
