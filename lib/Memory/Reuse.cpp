//===- Reuse.cpp - Tiles whose allocation runs again ----------------------===//

#include "Reuse.h"

#include "pto/Dialect/Locations.h"
#include "llvm/ADT/SetOperations.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace mlir::pto;

/// Searches are cut short here, to keep the time linear.
static constexpr unsigned maxSearch = 64;

/// `root`, and the roots that it may be through merges and calls.
static SmallVector<const Root *> findSources(const Root &root,
                                             const Liveness &liveness) {
  llvm::SmallSetVector<const Root *, 8> found;
  found.insert(&root);
  for (unsigned next = 0; next < std::min<size_t>(found.size(), maxSearch);
       ++next)
    for (auto [index, offset] : found[next]->sources)
      found.insert(&liveness.roots[index]);
  return SmallVector<const Root *>(found.getArrayRef());
}

static StringAttr getCallee(Operation *call) {
  return cast<func::CallOp>(call).getCalleeAttr().getAttr();
}

ReuseCheck::Functions ReuseCheck::getOwners(const Root &root) const {
  auto call = root.value.getDefiningOp<func::CallOp>();
  return call ? returned.lookup(getCallee(call)) : Functions();
}

void ReuseCheck::checkCarried(const Root &root,
                              const Liveness &liveness) const {
  Block *body = cast<BlockArgument>(root.value).getOwner();
  for (const Root *next : findSources(root, liveness)) {
    Operation *maker = next->value.getDefiningOp();
    bool isInside = maker && (maker->getBlock() == body ||
                              (body->isEntryBlock() &&
                               body->getParentOp()->isProperAncestor(maker)));
    if (isInside && (next->buffer >= 0 || !getOwners(*next).empty()) &&
        !next->live.empty() && next->live.front().begin < root.live.back().end)
      emitWarning(next->value.getLoc())
          << getSpelling(next->value)
          << " has the same address on every trip, so "
          << "writing it changes " << getSpelling(root.value)
          << ", which is used later; allocate two tiles before the loop and "
             "swap them";
  }
}

void ReuseCheck::checkResult(const Root &root, const Liveness &liveness,
                             ArrayRef<unsigned> calls) const {
  for (const Root *source : findSources(root, liveness)) {
    Functions owners = getOwners(*source);
    for (Span span : owners.empty() ? ArrayRef<Span>() : root.live) {
      ArrayRef<unsigned> later(llvm::lower_bound(calls, (span.begin + 1) / 2),
                               calls.end());
      for (unsigned step : later.take_front(maxSearch)) {
        Operation *call = liveness.steps[step].op;
        if (2 * step >= span.end || call == source->value.getDefiningOp() ||
            !llvm::set_intersects(owners, reached.lookup(getCallee(call))))
          continue;
        emitWarning(call->getLoc())
            << "a function's tiles have the same addresses in every call, so "
               "this one changes "
            << getSpelling(root.value)
            << ", which is used later; pass the callee a tile to fill";
        return;
      }
    }
  }
}

void ReuseCheck::run(func::FuncOp function, const Liveness &liveness) {
  StringAttr name = function.getSymNameAttr();
  Functions returns, reaches;
  auto calls = llvm::filter_to_vector(liveness.calls, [&](unsigned step) {
    return reached.contains(getCallee(liveness.steps[step].op));
  });
  for (const Root &root : liveness.roots) {
    if (root.buffer >= 0 && liveness.buffers[root.buffer].isReturned)
      returns.insert(name);
    if (root.buffer >= 0 || root.live.empty())
      continue;
    if (isa<BlockArgument>(root.value) && !root.sources.empty())
      checkCarried(root, liveness);
    if (returned.empty())
      continue;
    checkResult(root, liveness, calls);
    if (root.isReturned)
      for (const Root *source : findSources(root, liveness))
        llvm::set_union(returns, getOwners(*source));
  }
  reaches = returns;
  for (unsigned step : calls)
    if (reaches.size() < maxSearch)
      llvm::set_union(reaches,
                      reached.lookup(getCallee(liveness.steps[step].op)));
  if (!returns.empty() && returns.size() <= maxSearch)
    returned[name] = std::move(returns);
  if (!reaches.empty())
    reached[name] = std::move(reaches);
}
