//===- Numbering.h - Equal numbers for equal operands -----------*- C++ -*-===//

#ifndef PTO_OPTIMISE_NUMBERING_H
#define PTO_OPTIMISE_NUMBERING_H

#include "pto/Analysis/Linear.h"
#include "pto/Dialect/Handles.h"

namespace mlir::pto::optimise {

/// Value numbering of scalars, pointers and views.
class Numbering {
public:
  using Key = SmallVector<int64_t, 16>;

  Numbering(LinearForms &forms, Handles &handles)
      : forms(forms), handles(handles) {}

  /// Each adds to `key` what tells its argument from any other.
  void add(Key &key, Value value, unsigned depth = 0);
  static void add(Key &key, const Linear &form);
  static void add(Key &key, const void *identity);
  /// Its name and attributes.
  static void addKind(Key &key, Operation *op);

private:
  LinearForms &forms;
  Handles &handles;
  DenseMap<Value, unsigned> numbers;
  std::map<Key, unsigned> known;
};

} // namespace mlir::pto::optimise

#endif // PTO_OPTIMISE_NUMBERING_H
