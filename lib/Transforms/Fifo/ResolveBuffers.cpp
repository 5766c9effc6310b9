//===- ResolveBuffers.cpp - The addresses of reserved buffers -------------===//

#include "Ends.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "pto/Dialect/Attributes.h"
#include "pto/Transforms/Transforms.h"

using namespace mlir;
using namespace mlir::pto;

ReserveBufferOp pto::findReservation(Value address,
                                     SymbolTableCollection &symbols) {
  auto import = address.getDefiningOp<ImportReservedBufferOp>();
  if (!import)
    return address.getDefiningOp<ReserveBufferOp>();
  ReserveBufferOp found;
  if (Operation *peer =
          symbols.lookupSymbolIn(import->getParentOfType<ModuleOp>(),
                                 import.getPeerFunc().getLeafReference()))
    peer->walk([&](ReserveBufferOp op) {
      found = op.getName() == import.getName() ? op : found;
    });
  return found;
}

LogicalResult pto::resolveBuffers(ModuleOp module) {
  SmallVector<Operation *> ops;
  module.walk([&](Operation *op) {
    if (isa<ReserveBufferOp, ImportReservedBufferOp>(op))
      ops.push_back(op);
  });
  SymbolTableCollection symbols;
  for (Operation *op : ops) {
    ReserveBufferOp reserved = findReservation(op->getResult(0), symbols);
    if (!reserved)
      return op->emitOpError("expects ")
             << op->getAttr("peer_func") << " to reserve a buffer named "
             << op->getAttr("name");
    auto base = cast_if_present<IntegerAttr>(reserved.getBaseAttr());
    if (!base)
      return reserved.emitOpError("has no address; plan memory first");
    auto function = op->getParentOfType<func::FuncOp>();
    if (auto peer = reserved->getParentOfType<func::FuncOp>(); peer != function)
      function->setAttr(peerAttrName, peer.getSymNameAttr());
    OpBuilder builder(op);
    op->replaceAllUsesWith(arith::ConstantIntOp::create(
        builder, op->getLoc(), base.getValue().getSExtValue(), 32));
  }
  for (Operation *op : ops)
    op->erase();
  return success();
}
