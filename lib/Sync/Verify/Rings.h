//===- Rings.h - Ids and slots that a loop takes in turn --------*- C++ -*-===//
//
// If a loop names some event ids and slots only through one counter, all its
// trips are alike but for a rotation of those names. So one trip stands for
// all: the counter stays at 0, and the state rotates back after each trip. As
// the loop begins and ends, the state takes every rotation.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_SYNC_VERIFY_RINGS_H
#define PTO_SYNC_VERIFY_RINGS_H

#include "Paths.h"

namespace mlir::pto::sync {

class Rings {
public:
  /// None unless the module has computed ids, and all are on rings.
  static std::optional<Rings> find(ModuleOp module, Hazards &hazards);

  /// The id that a set or a wait has while its ring's counter is 0.
  int64_t getId(Operation *op) const { return ids.at(op); }
  /// The same for the slot of an access; -1 if it is on no ring.
  int getSlot(const Access &access) const {
    return members.lookup_or(&access, Member{0, -1, 1}).slot;
  }
  /// Whether they are on one ring, in slots that never overlap.
  bool areApart(const PendingAccess &earlier, const Access &later) const;

  /// Begins the next trip of `loop`.
  void advance(Operation *loop, Path &path) const;
  /// Begins or ends `loop`.
  void blur(Operation *loop, Paths &paths) const;

private:
  struct Ring {
    Operation *loop;
    Linear counter;
    int64_t period;
    /// What each of its flags is called one trip later.
    llvm::SmallDenseMap<Holder, Holder, 8> renamed;
  };
  struct Member {
    unsigned ring;
    /// The ring knows the slot modulo `period`, which divides the table's own.
    int slot, period;
  };

  std::optional<Member> join(Operation *op, const Choices &table,
                             int64_t period, Hazards &hazards) const;
  bool addFlag(Operation *op, const Choices &table, Hazards &hazards);
  /// Whether nothing else in their loops names the ids of rings.
  bool ownTheirIds(Operation *op, Hazards &hazards) const;
  void rotate(unsigned ring, Path &path) const;

  SmallVector<Ring, 0> rings;
  DenseMap<Operation *, SmallVector<unsigned, 1>> byLoop;
  DenseMap<Operation *, int64_t> ids;
  /// The ring of each op in `ids`.
  DenseMap<Operation *, unsigned> owners;
  DenseMap<const Access *, Member> members;
};

} // namespace mlir::pto::sync

#endif // PTO_SYNC_VERIFY_RINGS_H
