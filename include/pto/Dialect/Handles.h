//===- Handles.h - The one model of tiles and views -------------*- C++ -*-===//
//
// A tile value is a handle: an object that holds an address and a valid shape.
// An allocation makes one; a derivation makes another from the address that its
// source has at that moment; a merge copies one; a call passes one by
// reference. Ops can then move a handle or resize it, which changes no other
// handle.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_DIALECT_HANDLES_H
#define PTO_DIALECT_HANDLES_H

#include "pto/Dialect/Instruction.h"

namespace mlir::pto {

/// What `alloc_tile` and `alloc_multi_tile` make.
struct Allocation {
  TileBufType tile;
  unsigned slots;
  /// From the first slot to the end of the last.
  int64_t bytes;
  /// Null until memory is planned.
  Value address;
};

/// A handle that starts at the address of `source` plus each index times its
/// stride.
struct Derivation {
  struct Term {
    Value index;
    int64_t strideBytes;
    /// The index stays below this, if the handle is to lie within its source.
    int64_t limit;
    bool operator==(const Term &) const = default;
  };
  Value source;
  /// None if the handle names all the bytes of its source.
  SmallVector<Term, 2> terms;
  /// Whether it is one slot of a multi-buffer.
  bool isSlot = false;
  bool operator==(const Derivation &) const = default;
};

/// A whole chain of derivations.
struct Placement {
  /// An allocation, a declaration, a parameter or a merged value.
  Value root;
  /// Bytes from the root; absent if they vary at run time.
  std::optional<int64_t> offset = 0;
  bool isWindow = false;
  /// Whether that distance holds whenever both are used. A move can undo it.
  bool isStable = true;
};

/// One valid extent of a handle as it is made. Both are absent if it comes from
/// elsewhere, as a parameter's does.
struct ValidExtent {
  std::optional<int64_t> constant;
  /// The operand that gives it, if any.
  Value value = {};
};

/// How a view of 4-bit floats counts its extents, strides and offsets.
enum class Fp4Unit : uint8_t { Pairs, Singles };

/// Answers for the IR as it stands, and remembers them.
class Handles {
public:
  explicit Handles(const Chip &chip) : chip(chip) {}

  static bool isHandle(Type type) { return isa<TileBufType, ViewType>(type); }

  std::optional<Allocation> getAllocation(Value handle) const;
  std::optional<Derivation> getDerivation(Value tile);
  Placement getPlacement(Value tile);
  /// The constant address that `tile` has for as long as it lives.
  std::optional<int64_t> getFixedAddress(Value tile);

  /// Whether two tiles certainly start at one address, or have a byte in
  /// common.
  bool shareAddress(Value a, Value b);
  bool overlap(Value a, Value b);
  /// Whether they have one on some way through the merges and calls that lead
  /// to them. Slots and addresses that are computed in different ways count as
  /// apart.
  bool mayOverlap(Value a, Value b);
  /// Whether they may have one if `b` starts `distance` bytes above `a`.
  bool meetAt(Value a, Value b, int64_t distance);

  /// What `handle` is on each way in: the sources of a merge, the arguments for
  /// a parameter, or what a callee returns.
  SmallVector<Value> getSources(Value handle);
  /// What a call may do to the bytes of a tile that it is given. A write may
  /// be of any part, or none.
  Role getRoleInCall(OpOperand &argument);

  /// The type of the C++ object for a tile. A subview that skips part of each
  /// line keeps its parent's rows and columns, and so its pitch; the valid
  /// shape alone makes it a window. A merged value takes this from its first
  /// source, and the lowering refuses sources that disagree.
  TileBufType getStorageType(Value tile);
  /// The type in which the call of `op` takes a tile: that of its alias, if it
  /// gets one.
  TileBufType getPassedType(const Instruction &op, unsigned index);
  /// Whether its bytes may be those of a tile that only a pop places.
  bool mayBePopped(Value tile);

  /// The rows and columns that a tile owns. A window's type may have more.
  static std::array<int64_t, 2> getExtents(Value tile);
  static std::array<ValidExtent, 2> getInitialValidShape(Value tile);
  /// The valid rows and columns that `tile` has for as long as it lives.
  std::array<std::optional<int64_t>, 2> getValidShape(Value tile);

  /// Whether any op, in this function or one that it calls, may change them.
  bool canMove(Value handle) { return getChanges(handle).moves != 0; }
  bool canResize(Value tile) { return getChanges(tile).resizes; }

  Layout getLayout(Value view);
  /// Tells the unit by the tile that `transfer` copies `view` to or from; none
  /// if the two show neither.
  std::optional<Fp4Unit> findFp4Unit(Value view, const Instruction &transfer);

private:
  struct Changes {
    /// One if a single op places it, in the block that declares it.
    unsigned moves = 0;
    bool resizes = false;
  };
  Changes getChanges(Value handle);
  /// Those that are made under this name.
  Changes getOwnChanges(Value handle);
  /// How far a tile certainly reaches from its start.
  int64_t getSolidBytes(Value tile);
  /// Null for a call of an external function.
  Operation *getCallee(Operation *call);
  /// How far `b` starts above `a`, if that is certain.
  std::optional<int64_t> getDistance(Value a, Value b);
  template <typename Fact>
  Fact search(Value value, DenseMap<Value, Fact> &known,
              function_ref<Fact(Value, function_ref<Fact(Value)>)> compute);

  const Chip &chip;
  DenseMap<Value, TileBufType> storageTypes;
  DenseMap<Value, std::optional<Layout>> layouts;
  DenseMap<Value, Placement> placements;
  DenseMap<Value, Changes> changes;
  DenseMap<Value, Role> parameterRoles;
  /// Those of all the tile parameters of one type, by entry block.
  DenseMap<std::pair<Block *, Type>, Changes> parameterChanges;
  SymbolTableCollection symbols;
  std::optional<DenseMap<Operation *, SmallVector<Operation *, 1>>> calls;
};

} // namespace mlir::pto

#endif // PTO_DIALECT_HANDLES_H
