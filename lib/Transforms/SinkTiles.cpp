//===- SinkTiles.cpp - Makes each tile near its first use -----------------===//

#include "pto/Transforms/Transforms.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "pto/Analysis/FlowGraph.h"
#include "pto/Dialect/Attributes.h"
#include "pto/Dialect/HandleOps.h"

using namespace mlir;
using namespace mlir::pto;

/// The last op before which `tile` can be made and still reach all its uses;
/// null if it must stay. It goes into branches and sections, but not loops.
/// `order` numbers the ops, since moving one makes its block forget theirs.
static Operation *findFirstUse(Value tile,
                               const DenseMap<Operation *, unsigned> &order) {
  Operation *first = nullptr, *last = nullptr;
  for (Operation *user : tile.getUsers()) {
    if (!first || order.at(user) < order.at(first))
      first = user;
    if (!last || order.at(user) > order.at(last))
      last = user;
  }
  Block *block = tile.getParentBlock();
  if (!first || !block->getParent()->hasOneBlock())
    return nullptr;
  SmallVector<Operation *> path;
  for (Operation *op = first; path.empty() || path.back()->getBlock() != block;
       op = op->getParentOp())
    path.push_back(op);
  Operation *place = path.pop_back_val();
  while (!path.empty() && (isChoice(place) || getSectionCore(place)) &&
         path.back()->getParentRegion()->isAncestor(last->getParentRegion()))
    place = path.pop_back_val();
  return place;
}

/// Whether `op` belongs with the call that follows it.
static bool leadsUp(Operation *op) {
  auto record = dyn_cast<SpecOpInterface>(op);
  return record && llvm::is_contained({SyncKind::WaitFlag, SyncKind::Barrier},
                                      record.getSpec().sync);
}

void pto::sinkTiles(ModuleOp module) {
  for (auto function : module.getOps<func::FuncOp>()) {
    DenseMap<Operation *, unsigned> order;
    SmallVector<Operation *> makers;
    function.walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (isa<AllocTileOp, DeclareTileOp>(op))
        makers.push_back(op);
      else if (op->getNumOperands())
        order.try_emplace(op, order.size());
    });
    for (Operation *maker : makers) {
      Operation *place = findFirstUse(maker->getResult(0), order);
      if (!place)
        continue;
      while (place->getPrevNode() && leadsUp(place->getPrevNode()))
        place = place->getPrevNode();
      maker->moveBefore(place);
    }
  }
}
