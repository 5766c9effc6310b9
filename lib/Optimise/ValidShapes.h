//===- ValidShapes.h - The elements that an op reads and writes -*- C++ -*-===//

#ifndef PTO_OPTIMISE_VALIDSHAPES_H
#define PTO_OPTIMISE_VALIDSHAPES_H

#include "pto/Analysis/Linear.h"
#include "pto/Dialect/Handles.h"

namespace mlir::pto::optimise {

/// Rows and columns.
using Shape = std::array<Linear, 2>;

/// Answers for one function, whose ops must be met in program order.
class ValidShapes {
public:
  ValidShapes(LinearForms &forms, Handles &handles)
      : forms(forms), handles(handles) {}

  void noteResize(Operation *op);
  /// The valid shape that `tile` has at `op`.
  Shape get(Value tile, Operation *op);

  /// Whether `op` writes every valid element of its operand `tile`.
  bool writesAllValid(const Instruction &op, Value tile);
  /// Whether the valid part of its result depends on no other elements of
  /// `tile` than the valid ones.
  bool readsOnlyValid(const Instruction &op, Value tile);

  bool isAtMost(const Linear &a, const Linear &b) const {
    return forms.subtract(b, a, Lag::sameIteration()).low >= 0;
  }
  bool areEqual(const Shape &a, const Shape &b) const {
    return isAtMost(a[0], b[0]) && isAtMost(b[0], a[0]) &&
           isAtMost(a[1], b[1]) && isAtMost(b[1], a[1]);
  }
  static bool isWhole(const Shape &shape, TileBufType tile, unsigned axis) {
    return shape[axis].range.low >= (axis ? tile->cols : tile->rows);
  }
  static bool isWhole(const Shape &shape, TileBufType tile) {
    return isWhole(shape, tile, 0) && isWhole(shape, tile, 1);
  }

private:
  Shape getInitial(Value tile);
  Shape getUnknown(TileBufType tile);
  Shape getViewShape(Value view);
  Shape getOperandShape(Value operand, Operation *op);
  bool startsAtZero(const Instruction &op, unsigned axis);

  LinearForms &forms;
  Handles &handles;
  DenseMap<Value, Shape> initial;
  DenseMap<Value, Operation *> lastResizes;
};

} // namespace mlir::pto::optimise

#endif // PTO_OPTIMISE_VALIDSHAPES_H
