//===- Program.h - Kernels as steps on registers ----------------*- C++ -*-===//
//
// What decides a kernel's time, in a form that runs fast and needs no IR. An
// integer is held with its sign extended, and a float as its bits. A tile takes
// two registers for its valid shape, and an array or a struct one for each
// scalar.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_ESTIMATE_PROGRAM_H
#define PTO_ESTIMATE_PROGRAM_H

#include "pto/Dialect/Handles.h"
#include "pto/Estimate/Estimate.h"

namespace mlir::pto::estimate {

using Register = unsigned;

/// Each core starts with its own values in these.
enum FixedRegister : Register {
  Zero,
  BlockIndex,
  BlockCount,
  SubBlockIndex,
  SubBlockCount,
  NumFixedRegisters
};
/// A bit for each core of a block.
constexpr unsigned cubeBit = 1, firstVectorBit = 2, vectorBits = 6;

struct Step {
  /// `a` and `b` are registers unless a comment says otherwise.
  enum Code : uint8_t {
    /// Only takes its ticks.
    Nothing,

    // These give `result`.
    Move,
    /// Of the low `index` bits.
    ZeroExtend,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    FloorDivide,
    FloorRemainder,
    Min,
    Max,
    Less,
    Equal,
    And,
    Or,
    Xor,
    /// `a` if the register `index` is not 0, else `b`.
    Select,
    /// What `Program::folds[index]` gives.
    Fold,
    /// Element `b` of the `index` registers from `a`.
    Load,
    /// Puts `a` into element `b` of the `index` registers from `result`.
    Store,

    // These go to the step `index`.
    Jump,
    JumpUnless,
    /// Unless the core has one of the bits `a`.
    Guard,
    Call,
    /// Ends a trip. Of a counted loop, `result` is the counter, `a` its end and
    /// `b` its step; else they are `Zero`.
    Repeat,
    /// Ends a trip of a loop that is made of branches.
    JumpBack,

    /// Of a counted loop, `a` is the start and `b` the end.
    Enter,
    Leave,
    Return,

    /// Runs `Program::tasks[index]`.
    Work,
    /// `a` is the event id, and `index` the first of its pipes' flags.
    SetFlag,
    WaitFlag,
    Barrier,
    /// `a` is the token.
    GetToken,
    ReleaseToken,
    /// `index` is a FIFO. Its producer acquires a slot and sends it, and its
    /// consumer receives and releases it.
    Acquire,
    Send,
    Receive,
    Release,
    /// `a` is the id, and `index` the `Audience`.
    Signal,
    Await,
    /// Rests on the assumption `index`.
    Assume,
  };

  Code code;
  /// The bits of `result`.
  uint8_t width = 64;
  bool isUnsigned = false;
  /// The pipe that it runs on or stalls; `Pipe::All` stands for all.
  Pipe pipe = Pipe::S;
  /// The cycles that the scalar pipe takes to issue it.
  unsigned ticks = 0;
  Register result = Zero, a = Zero, b = Zero;
  unsigned index = 0;
  unsigned site = 0;

  bool computes() const { return code >= Move && code <= Store; }
};

/// The size of a tile or a view, as the product of some registers.
struct Size {
  struct Extent {
    Register value;
    int64_t limit;
  };
  /// The last is the one whose elements are consecutive.
  SmallVector<Extent, 2> extents;
  int64_t elementBits = 8;
  /// Of a tile, the elements from one line to the next.
  int64_t pitch = 0;
};

/// One pipe's part of a call.
struct Task {
  Pipe pipe;
  /// A product has its left operand and its result. A transfer moves the least
  /// of these, and the vector pipe works on the largest.
  SmallVector<Size, 2> sizes = {};
  Work work = {};
  Memory from = Memory::GM, to = Memory::GM;
  /// Whether it goes on from the task before it.
  bool follows = false;

  bool isGlobal() const {
    return pipe > Pipe::MTE1 && (from == Memory::GM || to == Memory::GM);
  }
};

struct Cost {
  /// While its pipe is busy, and from then until its results are there.
  int64_t busy, latency;
};

/// `read` gives an extent. `sharedRate` limits transfers of global memory.
Cost getCost(const Task &task, const Chip &chip, double sharedRate,
             function_ref<int64_t(Size::Extent)> read);

/// What a call touches, so that a wait can be put down to a tile.
struct Touch {
  std::string name;
  Memory memory;
  /// The allocation or the pointer behind it, and its bytes if they are known.
  const void *root;
  std::optional<std::pair<int64_t, int64_t>> bytes;
  bool reads, writes;
  /// The same for all that start at the same known address, or else have the
  /// same root.
  unsigned buffer;
};

/// A scalar that comes from outside: an argument, or what memory holds.
struct Input {
  Register value;
  Type type;
  Location loc;
  std::string function, spelling, hint;
  /// -1 unless it is an argument.
  int position;
  /// The fixed register that gives its value unless an argument does, or
  /// `Zero`.
  Register launched;
  /// Whether it looks like a place rather than a size.
  bool isOffset = false;
  bool isNeeded = false;
};

/// The code that runs as one block.
struct Kernel {
  struct Thread {
    unsigned coreBit, entry;
  };
  std::string name;
  SmallVector<Thread, 3> threads;
  /// The functions that it reaches.
  SmallVector<std::string> functions;
  /// How many of its cores move data to or from global memory.
  unsigned globalCores = 0;
  /// The core bits of those that use FIFOs or signals.
  unsigned talkers = 0;
};

struct Fifo {
  int64_t firstFlag, slots;
  bool isToCube;
};

struct Program {
  explicit Program(ModuleOp module);

  const Chip &chip;
  std::vector<Step> steps;
  /// What each register starts with.
  std::vector<int64_t> registers;
  std::vector<Task> tasks;
  std::vector<KernelEstimate::Site> sites;
  /// By site.
  std::vector<SmallVector<Touch, 0>> touches;
  std::vector<Input> inputs;
  std::vector<Fifo> fifos;
  std::vector<std::string> assumptions;
  unsigned numFlags = 0, numBuffers = 0;
  std::vector<Kernel> kernels;
  /// Copies of the scalar ops that have no step of their own, and their
  /// operands' registers.
  std::vector<std::pair<Operation *, SmallVector<Register, 3>>> folds;
  Block copies;
};

/// Makes `Nothing` of each step on whose result no time depends, and marks the
/// inputs that are left. `offsets` and `extents` are registers that views use.
void prune(Program &program, ArrayRef<Register> offsets,
           ArrayRef<Register> extents);

/// Groups the functions that nothing calls. `entries` has their first steps.
std::vector<Kernel> findKernels(ModuleOp module,
                                const DenseMap<Operation *, unsigned> &entries);

} // namespace mlir::pto::estimate

#endif // PTO_ESTIMATE_PROGRAM_H
