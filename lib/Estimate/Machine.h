//===- Machine.h - Runs one block on a model of its cores -------*- C++ -*-===//
//
// Each core runs its steps in program order, and works out when each call
// starts and ends. It stops only for a slot or a signal of another core.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_ESTIMATE_MACHINE_H
#define PTO_ESTIMATE_MACHINE_H

#include "Program.h"
#include "llvm/ADT/BitVector.h"

#include <deque>
#include <set>

namespace mlir::pto::estimate {

/// A bit for each input that has no given value; the last two stand for any
/// further ones, and for the index or the number of blocks.
using Guesses = uint64_t;
constexpr unsigned lastGuess = 62;
constexpr Guesses byBlock = Guesses(1) << 63;

struct Launch {
  /// What the registers start with, and rest on.
  std::vector<int64_t> values;
  std::vector<Guesses> guesses;
  /// Those that stand for what memory holds.
  Guesses fromMemory = 0;
  /// Registers that start like a fixed one.
  SmallVector<std::pair<Register, Register>, 3> copies;
  unsigned block = 0, blocks = 1;
  /// One core's share of the bandwidth of global memory.
  double sharedRate = 0;
  /// After `budget` steps, loops that do not settle are sampled, and after
  /// `limit` the run is given up.
  int64_t budget = 0, limit = 0;
  bool extrapolates = true, findsPath = false;
  unsigned maxEvents = 0;
  /// The steps whose waits are left out, to see what they cost.
  BitVector ignored;
  /// Whether a call also awaits the last write of each tile that it reads.
  bool followsData = false;
};

/// The waits of one step for one op.
struct Stall {
  unsigned step;
  /// Sites, or -1.
  int awaited, waiter = -1;
  int64_t cycles = 0, count = 0;
};

class Machine {
public:
  /// Why a run did not end.
  struct Fault {
    unsigned site;
    std::string message;
  };

  Machine(const Program &program, const Kernel &kernel, const Launch &launch);
  std::optional<Fault> run();

  int64_t getCycles() const { return getEnd(cores).at; }
  int64_t getBusy(unsigned core, Pipe pipe) const {
    return cores[core].busy[unsigned(pipe)];
  }
  ArrayRef<Stall> getStalls(unsigned core) const { return cores[core].stalls; }
  bool hasRun(unsigned task) const {
    return !llvm::is_contained(costs[task].first, -1);
  }
  /// Walks the critical path, and marks its events.
  std::vector<KernelEstimate::Share> findShares();

  /// What has decided a branch, a size or an event id.
  Guesses needed = 0;
  std::set<std::string> assumptions;
  std::vector<KernelEstimate::Event> events;
  std::vector<KernelEstimate::Flow> flows;
  /// Whether `events` ends before the run does. It has no gaps.
  bool isCut = false;

private:
  /// A moment, and the last link of the chain of work that leads to it.
  struct Time {
    int64_t at = 0;
    int link = -1;
  };
  struct Link {
    int before;
    /// -1 for scalar code.
    int site;
    int64_t start;
    int event = -1;
    /// If it stands for skipped trips: how much of the chain before it they
    /// repeat.
    int64_t repeated = 0;
  };
  /// A set flag, a filled or freed slot, or a signal.
  struct Token {
    Time time = {};
    /// The op whose end it tells of, and that op's event.
    int site = -1, event = -1;
    bool isSet = false;
  };
  using Queue = std::deque<Token>;

  struct Lane {
    /// When it can take more, when all its work is done, and until when a wait
    /// holds it.
    Time free, done, gate;
    int lastSite = -1, lastEvent = -1;
    /// The stalls and the events that its next call comes after.
    SmallVector<unsigned, 2> stalls, sources;
  };

  /// All that changes as a loop goes on.
  struct Snapshot {
    std::vector<int64_t> numbers;
    /// What must be equal for two snapshots to compare.
    std::vector<int64_t> shape;
    size_t margins = 0, headroom = 0, fixed = 0, events = 0;
  };
  /// How far a loop that does not settle has come.
  struct Sample {
    struct Core {
      std::vector<int64_t> values;
      std::array<int64_t, numPipes> busy;
      std::vector<Stall> stalls;
    };
    int64_t trips, step, end;
    /// Its own core, or all.
    SmallVector<Core, 0> cores = {};
    /// What must be equal for two samples to compare.
    std::vector<int64_t> shape = {};
  };
  struct Loop {
    int64_t firstStep, firstCrossing;
    /// From its counter's start to its end.
    uint64_t range = 0;
    int64_t lastCrossing = firstCrossing;
    /// The step that ended its last trip.
    const Step *last = nullptr;
    int64_t trips = 0, skipped = 0, nextLook = 2;
    /// How many periods it has tried, and how many of those were of no use.
    unsigned looks = 0, attempt = 0;
    /// Common multiples of its divisors, and of those so small that they may
    /// rotate event ids.
    int64_t cycle = 1, phase = 1;
    int64_t period = 0;
    /// Whether its snapshots cover all cores.
    bool isJoint = false;
    SmallVector<Snapshot, 0> snapshots = {};
    /// What its decisions have rested on.
    Guesses needed = 0;
    /// To leave a loop of branches that polls memory, its decisions on what
    /// it reads are inverted, one at a time: how many have been, and how many
    /// are to pass before the next is.
    int64_t inverted = 0, untilInverted = -1;
    SmallVector<Sample, 0> samples = {};
    /// How many more windows are to be sampled; -1 before the first.
    int64_t windows = -1;
  };

  struct CoreState {
    unsigned index, bit, next;
    std::vector<int64_t> values;
    std::vector<Guesses> guesses;
    SmallVector<unsigned> returns;
    SmallVector<Loop, 4> loops;
    bool hasEnded = false;

    /// When the scalar pipe issues the next step.
    Time issue;
    std::array<Lane, numPipes> lanes;
    std::vector<Token> flags;
    /// By buffer, if the launch follows data.
    std::vector<Time> written;
    std::array<int64_t, numPipes> busy = {};
    std::vector<Stall> stalls;
    DenseMap<std::pair<unsigned, int>, unsigned> stallIndices;
  };

  // Interpreter.cpp
  /// Runs until `core` ends, has to wait for another, or meets a fault. Returns
  /// whether it has done anything.
  bool advance(CoreState &core);
  /// Runs all cores but `except` until none can go on.
  void advanceAll(const CoreState *except);
  int64_t use(CoreState &core, Register value);
  bool decide(CoreState &core, Register condition);
  int64_t divide(CoreState &core, const Step &step, int64_t a, int64_t b);
  int64_t fold(CoreState &core, const Step &step);
  int64_t wrap(__int128 value, unsigned width);
  bool isLess(const Step &step, int64_t a, int64_t b);
  void compute(CoreState &core, const Step &step);
  void fail(unsigned site, const Twine &message);

  // Pipes.cpp
  Time later(Time a, Time b) { return isPositive(b.at - a.at) ? b : a; }
  static Time getEnd(ArrayRef<CoreState> some);
  Token finish(CoreState &core, Pipe pipe);
  void stall(CoreState &core, const Step &step, Pipe pipe, const Token &token);
  void work(CoreState &core, const Step &step);
  void barrier(CoreState &core, const Step &step);
  void useFlag(CoreState &core, const Step &step);
  /// The other cores that `core` exchanges slots and signals with.
  SmallVector<CoreState *, 2> getPeers(const CoreState &core);
  /// These return false, and do nothing, if the step has to wait.
  bool transfer(CoreState &core, const Step &step);
  bool await(CoreState &core, const Step &step);
  void signal(CoreState &core, const Step &step);
  bool take(CoreState &core, const Step &step, ArrayRef<Queue *> sources);

  // SteadyState.cpp
  /// Every decision goes through one of these, so that the trips that will
  /// repeat it can be told.
  bool isPositive(__int128 margin) {
    if (watchers)
      margins.push_back(
          int64_t(std::clamp<__int128>(margin, -farAway, farAway)));
    return margin > 0;
  }
  int64_t fix(int64_t value) {
    if (watchers)
      fixed.push_back(value);
    return value;
  }
  MutableArrayRef<CoreState> getCores(CoreState &own, bool isJoint) {
    return isJoint ? MutableArrayRef(cores) : MutableArrayRef(own);
  }
  /// Moves `time` on to `at`, by trips that repeat the last `repeated` cycles.
  bool moveOn(Time &time, __int128 at, int64_t repeated);
  void visitState(CoreState &core, bool isJoint,
                  function_ref<void(int64_t &, Time *)> visit,
                  std::vector<int64_t> &shape);
  /// How many more periods repeat the last two; none if they never stop. Only
  /// if `heedsHeadroom` do they stop where a wide integer wraps.
  std::optional<int64_t> countRepeats(ArrayRef<Snapshot> snapshots,
                                      bool heedsHeadroom) const;
  bool skip(CoreState &core, const Loop &loop, int64_t periods);
  void stopWatching(Loop &loop);
  void noteCrossing(CoreState &core);
  static void noteDivisor(CoreState &core, int64_t divisor);
  void leaveLoop(CoreState &core);
  /// Makes the loop of `step`, a `JumpBack` or a `Leave`, the innermost.
  void findLoop(CoreState &core, const Step &step);
  int64_t choosePeriod(const Loop &loop,
                       std::optional<int64_t> tripsLeft) const;
  void giveUp(const CoreState &core);
  /// These return false if the loop is to be left.
  bool stopPolling(Loop &loop, const Step &step);
  bool endTrip(CoreState &core, const Step &step);
  bool conclude(CoreState &core, const Step &step, bool maySkip);

  // Sampling.cpp
  /// The steps that count against the budget.
  int64_t getSpent() const { return stepCount - recordedSteps; }
  /// These return whether they have skipped trips.
  bool sample(CoreState &core, int64_t tripsLeft, bool isJoint);
  bool skipBySamples(CoreState &core, int64_t tripsLeft, bool isJoint);

  static constexpr int64_t farAway = int64_t(1) << 61;

  const Program &program;
  const Kernel &kernel;
  const Launch &launch;
  SmallVector<CoreState, 3> cores;
  /// By kind, FIFO or id, and the core or pair of cores that it serves.
  std::map<std::tuple<Step::Code, int64_t, unsigned>, Queue> queues;
  std::vector<Link> links;
  /// The costs of the tasks, with the extents that they last had, or -1.
  std::vector<std::pair<SmallVector<int64_t, 6>, Cost>> costs;
  std::optional<Fault> fault;
  int64_t stepCount = 0, crossings = 0;
  /// The steps for which no trips were skipped, so as to keep their events.
  int64_t recordedSteps = 0;
  /// The site of the first loop that was sampled.
  std::optional<unsigned> sampled;
  /// How many loops hold snapshots, and the decisions since the first did.
  unsigned watchers = 0;
  std::vector<int64_t> margins, fixed;
  /// The margins by which integers of 32 bits or more do not wrap.
  std::vector<int64_t> headroom;
};

} // namespace mlir::pto::estimate

#endif // PTO_ESTIMATE_MACHINE_H
