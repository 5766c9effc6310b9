//===- FlowGraph.cpp - The order in which some ops may run ----------------===//

#include "pto/Analysis/FlowGraph.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "pto/Dialect/Scalars.h"

using namespace mlir;
using namespace mlir::pto;

bool pto::isChoice(Operation *op) {
  return isa<scf::IfOp, scf::IndexSwitchOp>(op);
}

bool pto::neverRuns(Region &region) {
  if (auto branch = dyn_cast<scf::IfOp>(region.getParentOp())) {
    std::optional<int64_t> holds = getConstant(branch.getCondition());
    return holds && bool(*holds) != (&region == &branch.getThenRegion());
  }
  if (auto choice = dyn_cast<scf::IndexSwitchOp>(region.getParentOp())) {
    std::optional<int64_t> key = getConstant(choice.getArg());
    if (!key)
      return false;
    // The default is the first region.
    ArrayRef<int64_t> cases = choice.getCases();
    size_t taken = llvm::find(cases, *key) - cases.begin();
    return region.getRegionNumber() != (taken + 1) % (cases.size() + 1);
  }
  auto loop = dyn_cast<scf::ForOp>(region.getParentOp());
  if (!loop || loop.getUnsignedCmp())
    return false;
  std::optional<int64_t> first = getConstant(loop.getLowerBound()),
                         end = getConstant(loop.getUpperBound());
  return first && end && *first >= *end;
}

FlowGraph::FlowGraph(Operation *function,
                     function_ref<bool(Operation *)> isOfInterest)
    : isOfInterest(isOfInterest) {
  add(function->getRegion(0), addNode());
}

unsigned FlowGraph::addNode(Operation *op) {
  ops.push_back(op);
  for (auto &lists : edges)
    lists.emplace_back();
  return ops.size() - 1;
}

void FlowGraph::connect(unsigned from, unsigned to) {
  edges[unsigned(Direction::Forward)][from].push_back(to);
  edges[unsigned(Direction::Backward)][to].push_back(from);
}

unsigned FlowGraph::add(Region &region, unsigned from) {
  auto addBlock = [&](Block &block, unsigned last) {
    for (Operation &op : block)
      last = add(&op, last);
    return last;
  };
  if (region.empty())
    return from;
  if (region.hasOneBlock())
    return addBlock(region.front(), from);
  DenseMap<Block *, unsigned> starts;
  SmallVector<unsigned> ends;
  for (Block &block : region)
    ends.push_back(addBlock(block, starts[&block] = addNode()));
  connect(from, starts[&region.front()]);
  unsigned exit = addNode();
  for (auto [block, end] : llvm::zip(region, ends)) {
    for (Block *next : block.getSuccessors())
      connect(end, starts[next]);
    if (block.hasNoSuccessors())
      connect(end, exit);
  }
  return exit;
}

unsigned FlowGraph::add(Operation *op, unsigned from) {
  if (isOfInterest(op)) {
    unsigned node = addNode(op);
    connect(std::exchange(from, node), node);
  }
  if (!op->getNumRegions())
    return from;
  unsigned start = addNode();
  connect(from, start);
  if (isChoice(op)) {
    auto ends = llvm::map_to_vector(
        op->getRegions(), [&](Region &region) { return add(region, start); });
    unsigned exit = addNode();
    for (unsigned end : ends)
      connect(end, exit);
    return exit;
  }
  if (!isa<LoopLikeOpInterface>(op))
    return add(op->getRegion(0), start);
  // A `while` leaves after its first region, and a `for` before its only one.
  unsigned test =
      op->getNumRegions() > 1 ? add(op->getRegion(0), start) : start;
  connect(add(op->getRegions().back(), test), start);
  return test;
}

std::vector<BitVector>
FlowGraph::solve(Direction direction, unsigned numFacts,
                 function_ref<void(Operation *, BitVector &)> transfer) const {
  std::vector<BitVector> reaching(ops.size(), BitVector(numFacts));
  BitVector pending(ops.size(), true), facts;
  bool isForward = direction == Direction::Forward;
  while (pending.any()) {
    unsigned node = isForward ? pending.find_first() : pending.find_last();
    pending.reset(node);
    facts = reaching[node];
    if (ops[node])
      transfer(ops[node], facts);
    for (unsigned next : edges[unsigned(direction)][node])
      if (facts.test(reaching[next])) {
        reaching[next] |= facts;
        pending.set(next);
      }
  }
  return reaching;
}
