//===- Instruction.h - An op seen through its record ------------*- C++ -*-===//
//
// Passes learn what an op reads, writes and runs on from here, and from
// Handles.h what it does to a handle. Record.td documents the fields.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_DIALECT_INSTRUCTION_H
#define PTO_DIALECT_INSTRUCTION_H

#include "pto/Dialect/Dialect.h"

namespace mlir::pto {

class Handles;
class Instruction;

enum class Arity : uint8_t { One, Optional, Variadic };

/// What an op does to the bytes behind an operand.
enum class Role : uint8_t {
  None,
  Read,
  /// Replaces the valid region.
  Write,
  /// Replaces some of it; the rest stays live.
  PartialWrite,
  ReadWrite,
  /// Overwrites it with nothing of value.
  Scratch,
};

/// Where an op puts the handle that it moves.
enum class Binding : uint8_t {
  None,
  /// At its operand `addr`.
  Address,
  /// At the next slot of its operand `pipe`.
  FifoSlot,
  /// At the MX scales of its operand `src`.
  Scales,
};

inline bool reads(Role role) {
  return role == Role::Read || role == Role::ReadWrite;
}
inline bool writes(Role role) {
  return role >= Role::Write && role <= Role::Scratch;
}

/// What an operand must become before the library computes rightly with it.
struct Adaptation {
  enum Kind : uint8_t {
    None,

    // These need more memory, and are made before it is planned.
    /// A copy without gaps, and such a copy only if the tile is read later.
    Copy,
    CopyIfLive,
    /// A tile without gaps, whose valid part or whole is then copied back.
    Compact,
    CompactWhole,
    /// The scratch that the op would get if it had none.
    Enlarged,
    /// The tile itself, with whole boxes of rows.
    WholeBoxes,

    // The lowering gives the same bytes another C++ type.
    DynamicValid,
    /// Dynamic too, and with at least two rows.
    TwoRows,
    /// Without the lines that it has only for its parent's sake.
    Trimmed,
    /// The row-major twin of a column-major tile; trimmed too.
    Transposed,
    Unpadded,
    AsBytes,
    /// The type of the operand `model`.
    Like,
  };

  Kind kind = None;
  /// What the library would do otherwise.
  const char *cause = "";
  /// An operand index, or -1.
  int model = -1;

  bool isAlias() const { return kind >= DynamicValid; }
};

enum class SyncKind : uint8_t {
  None,
  SetFlag,
  WaitFlag,
  Barrier,
  /// Take and return an A5 buffer token.
  GetToken,
  ReleaseToken,
  /// Tells other cores that the earlier work of its own pipe is done.
  Signal,
  /// Tells the outside that all earlier work is done.
  Publish,
  /// Waits for the outside; later work must not start before it.
  Await,
  /// The ends of a cross-core pipe.
  Push,
  Pop,
  Free,
};

/// Whether it orders the pipes of one core, and so has a `FlagInfo`.
inline bool isLocalSync(SyncKind kind) {
  return kind >= SyncKind::SetFlag && kind <= SyncKind::ReleaseToken;
}

/// Whom a signal reaches. The first three are the chip's modes.
enum class Audience : uint8_t {
  /// The cores of its own kind in all blocks.
  Blocks,
  VectorCores,
  /// From the cube, both vector cores. The cube needs the signal of both.
  OtherKind,
  /// The cube, or the vector core that the id names.
  OneCore,
  None,
};

enum class Grain : uint8_t { One, Row, Element };

/// What an op costs, in the units that `Timing` prices.
struct Work {
  SmallVector<VectorInstruction, 4> perRepeat, perRow;
  Grain onScalarPipe;
};

using Pipes = SmallVector<Pipe, 8>;

/// A set of ordered pairs of pipes.
using FlagSet = uint64_t;
constexpr FlagSet flag(Pipe from, Pipe to) {
  return FlagSet(1) << (unsigned(from) * numPipes + unsigned(to));
}
constexpr FlagSet bothWays(Pipe a, Pipe b) { return flag(a, b) | flag(b, a); }

class ElementSet {
public:
  constexpr ElementSet(std::initializer_list<Element> elements) {
    for (Element element : elements)
      bits |= 1U << unsigned(element);
  }
  bool empty() const { return bits == 0; }
  bool contains(Element element) const { return bits >> unsigned(element) & 1; }

private:
  uint32_t bits = 0;
};

struct OperandSpec {
  llvm::StringLiteral name, clause, label;
  Arity arity;
  bool comesLast;
  bool (*accepts)(Type);
  /// The only type that it accepts; null if there are several.
  Type (*buildType)(Builder &);
};

struct AttrSpec {
  llvm::StringLiteral name, key, defaultSpelling;
  const EnumKind *mode;
  bool actsElsewhere;
};

/// The constant form of an op's record.
struct OpSpec {
  ArrayRef<OperandSpec> operands;
  ArrayRef<AttrSpec> attrs;
  /// Operand indices; empty if the order has not changed.
  ArrayRef<unsigned> formerOrder;
  /// By `Library`.
  std::array<ElementSet, numLibraries> elements;
  /// Operand indices, or -1.
  int typed, bound, elementOffset, scratch;
  std::array<int, 2> tied;
  int64_t fixedScratchBytes;
  SyncKind sync;
  Binding binding;
  bool keepsLayout, hasAdaptations, resizes, onlyComputes, holdsAddresses,
      isFifoOp, isMadeByPasses;
  bool (*isAtomic)(const Instruction &);
  bool (*walksInOrder)(const Instruction &);
  bool (*usesSimt)(const Instruction &);
  bool (*usesLibraryScratch)(const Instruction &);
  bool (*startsWithBarrier)(const Instruction &);
  bool (*needsStaticValidShapes)(const Instruction &);
  bool (*onlyTies)(const Instruction &);
  /// A bit per operand.
  unsigned (*getApart)(const Instruction &);
  unsigned (*getOnScalarPipe)(const Instruction &);
  /// A bit per event id.
  unsigned (*getOwnEventIds)(const Instruction &);
  Adaptation (*getAdaptation)(const Instruction &, unsigned index);
  bool (*obeysRules)(const Instruction &);
  Role (*getRole)(const Instruction &, unsigned index);
  Pipes (*getPipes)(const Instruction &);
  FlagSet (*getOwnFlags)(const Instruction &);
  TileBufType (*getScratchType)(const Instruction &);
  bool (*mayOmitScratch)(const Instruction &);
  StringRef (*getCall)(const Instruction &);
  /// The function that the simulator needs an overload of; empty if none.
  StringRef (*getOverload)(const Instruction &);
  Work (*getWork)(const Instruction &);
  Audience (*getAudience)(const Instruction &);

  std::optional<unsigned> findOperand(StringRef name) const;
  /// By its name or its key.
  std::optional<unsigned> findAttr(StringRef name) const;
};

/// The values in one operand of an op; false if there are none. The accessors
/// look at the first.
class Operand {
public:
  Operand(const OperandSpec &spec, OperandRange range)
      : spec(&spec), range(range) {}

  explicit operator bool() const { return !range.empty(); }
  StringRef name() const { return spec->name; }
  OperandRange values() const { return range; }
  Value value() const { return range.empty() ? Value() : range.front(); }
  Type type() const { return range.empty() ? Type() : value().getType(); }
  Type elementType() const { return getElementType(type()); }

  bool isTile() const { return isa_and_present<TileBufType>(type()); }
  bool isView() const { return isa_and_present<ViewType>(type()); }
  /// The fields of a tile; anything else is empty and in global memory.
  const TileInfo *operator->() const;
  Memory memory() const { return (*this)->memory; }
  bool in(Memory place) const { return memory() == place; }
  bool isMxScale() const { return (*this)->isMxScale(); }
  bool mayBeOneElement() const {
    return (*this)->validRows <= 1 && (*this)->validCols <= 1;
  }

private:
  const OperandSpec *spec;
  OperandRange range;
};

/// One attribute of an op; false if it is absent or has its default value.
class AttrValue {
public:
  AttrValue(const AttrSpec &spec, Attribute attr) : spec(&spec), given(attr) {}

  explicit operator bool() const;
  StringRef name() const { return spec->key; }
  Attribute get() const { return given; }
  /// Whether it is given or has a default.
  bool hasValue() const { return given || !spec->defaultSpelling.empty(); }
  /// The case of an enumeration; null if it has no value.
  const EnumCase *choice() const;
  /// A number, a switch as 0 or 1, or the value of a case; 0 if it has none.
  int64_t value() const;
  template <typename Enum>
  Enum as() const {
    return static_cast<Enum>(value());
  }
  bool isSwitch() const {
    return isa_and_present<BoolAttr>(given) || spec->defaultSpelling == "false";
  }
  /// Whether it is the case spelled so.
  bool operator==(StringRef spelling) const;

private:
  const AttrSpec *spec;
  Attribute given;
};

/// Whether pto-isa has a tile of this shape: lines of whole blocks, or boxes.
bool isWellShaped(TileBufType tile);
/// What is wrong with a shape that it lacks, and the nearest that it has.
const char *adviseShape(TileBufType tile);

/// Whether they are a column-major column and a row of one length in vec
/// memory, in either order, and so have the same bytes.
bool areColumnAndRow(Type a, Type b);

/// A pto op on a chip; false for ops of other dialects.
class Instruction {
public:
  /// Rules and calls that depend on addresses ask `handles`, if it is given,
  /// and else work them out anew.
  Instruction(Operation *op, const Chip &chip, Handles *handles = nullptr)
      : op(dyn_cast<SpecOpInterface>(op)),
        opSpec(this->op ? &this->op.getSpec() : nullptr), target(&chip),
        model(handles) {}

  explicit operator bool() const { return opSpec; }
  Operation *getOperation() const { return op; }
  Operation *operator->() const { return op; }
  const OpSpec &spec() const { return *opSpec; }
  const Chip &chip() const { return *target; }
  Handles *handles() const { return model; }

  unsigned numOperands() const { return opSpec->operands.size(); }
  Operand operand(unsigned index) const {
    assert(index < numOperands() && "the record has no such operand");
    return {opSpec->operands[index], op.getODSOperands(index)};
  }
  Operand operand(StringRef name) const;
  AttrValue attr(unsigned index) const;
  AttrValue attr(StringRef name) const;

  Role role(unsigned index) const { return opSpec->getRole(*this, index); }
  Pipes pipes() const { return opSpec->getPipes(*this); }
  FlagSet ownFlags() const { return opSpec->getOwnFlags(*this); }
  bool keepsApart(unsigned index) const {
    return opSpec->getApart(*this) >> index & 1;
  }
  Adaptation adaptation(unsigned index) const {
    return opSpec->hasAdaptations && operand(index).isTile()
               ? opSpec->getAdaptation(*this, index)
               : Adaptation();
  }
  SyncKind sync() const { return opSpec->sync; }
  /// Whether it has no call, and only says that two tiles are one buffer.
  bool onlyTies() const { return opSpec->onlyTies(*this); }
  /// An operand and the written one whose address it must share, or -1.
  std::array<int, 2> getTied() const {
    return onlyTies() ? std::array{0, 1} : opSpec->tied;
  }
  /// The handle that it moves; null if there is none.
  Value getBound() const {
    return opSpec->bound < 0 ? Value() : operand(opSpec->bound).value();
  }
  /// The first operand that it writes, scratch aside; null if there is none.
  Value getDestination() const;

  /// Puts a value into an empty optional operand.
  void fill(unsigned index, Value value) const;

  enum class Report : uint8_t { Nothing, Errors, Everything };
  /// Checks the op against its record and the chip.
  LogicalResult verify(Report wanted = Report::Everything) const;
  /// What the check in progress reports.
  Report getReporting() const { return reporting; }

private:
  mutable SpecOpInterface op;
  const OpSpec *opSpec;
  const Chip *target;
  Handles *model;
  Report reporting = Report::Everything;
};

/// Whether `op` obeys its record on any chip. It reports nothing.
bool isValidOnSomeChip(Operation *op);

} // namespace mlir::pto

#endif // PTO_DIALECT_INSTRUCTION_H
