//===- FlowGraph.h - The order in which some ops may run --------*- C++ -*-===//

#ifndef PTO_ANALYSIS_FLOWGRAPH_H
#define PTO_ANALYSIS_FLOWGRAPH_H

#include "mlir/IR/Operation.h"
#include "llvm/ADT/BitVector.h"

namespace mlir::pto {

/// The control flow of a function among the ops of interest. One with regions
/// runs before them. Any branch may go either way, and any loop may run any
/// number of times.
class FlowGraph {
public:
  FlowGraph(Operation *function, function_ref<bool(Operation *)> isOfInterest);

  /// In program order. Null for a node that only joins or parts ways.
  ArrayRef<Operation *> getNodes() const { return ops; }

  enum class Direction : uint8_t { Forward, Backward };
  /// For each node, the facts that reach it on some path. `transfer` turns
  /// those that reach an op into those that leave it.
  std::vector<BitVector>
  solve(Direction direction, unsigned numFacts,
        function_ref<void(Operation *, BitVector &)> transfer) const;

private:
  unsigned addNode(Operation *op = nullptr);
  void connect(unsigned from, unsigned to);
  /// These return the node at which control leaves.
  unsigned add(Region &region, unsigned from);
  unsigned add(Operation *op, unsigned from);

  function_ref<bool(Operation *)> isOfInterest;
  std::vector<Operation *> ops;
  /// By `Direction`, and then by node.
  std::array<std::vector<SmallVector<unsigned, 2>>, 2> edges;
};

/// Whether `op` runs at most one of its regions.
bool isChoice(Operation *op);

/// Whether constants keep control out of `region`.
bool neverRuns(Region &region);

} // namespace mlir::pto

#endif // PTO_ANALYSIS_FLOWGRAPH_H
