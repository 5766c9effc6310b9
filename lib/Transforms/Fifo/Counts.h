//===- Counts.h - How often the ops of a pipe run ---------------*- C++ -*-===//

#ifndef PTO_TRANSFORMS_FIFO_COUNTS_H
#define PTO_TRANSFORMS_FIFO_COUNTS_H

#include "pto/Dialect/Handles.h"

#include <map>

namespace mlir::pto::fifo {

/// How often some ops run: a sum of multiples of unknowns, each a product of
/// trip counts and conditions. Unknown 0 stands for 1.
using Count = std::map<size_t, int64_t>;

/// Adds `more * factor` to `sum`.
void add(Count &sum, const Count &more, int64_t factor);

/// Counts so that both ends of a pipe get the same unknowns where they compute
/// their bounds alike, from arguments in the same positions.
class Counter {
public:
  explicit Counter(Handles &handles) : handles(handles) {}
  Count count(ArrayRef<Operation *> ops);

private:
  size_t identify(Value value, unsigned depth = 0);
  size_t identify(Operation *op, ValueRange inputs, unsigned depth);
  size_t identifyParameter(BlockArgument parameter, unsigned depth);
  Count getRuns(Block *block);

  Handles &handles;
  DenseMap<Value, size_t> identities;
};

/// How the slots that a consumer holds change over some ops.
struct Holding {
  int64_t net = 0, least = 0, most = 0;
  bool isKnown = true;

  void append(const Holding &next) {
    least = std::min(least, net + next.least);
    most = std::max(most, net + next.most);
    net += next.net;
    isKnown &= next.isKnown;
  }
};

/// Over the function that holds them all. There must be a pop.
Holding followSlots(ArrayRef<Operation *> pops, ArrayRef<Operation *> frees);

} // namespace mlir::pto::fifo

#endif // PTO_TRANSFORMS_FIFO_COUNTS_H
