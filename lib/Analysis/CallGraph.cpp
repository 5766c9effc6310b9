//===- CallGraph.cpp - The order of functions -----------------------------===//

#include "pto/Analysis/CallGraph.h"

using namespace mlir;

SmallVector<func::FuncOp> pto::getCalleesFirst(ModuleOp module) {
  SmallVector<func::FuncOp> order(module.getOps<func::FuncOp>());
  if (order.size() < 2)
    return order;
  SymbolTable symbols(module);
  DenseSet<Operation *> opened;
  // Calls can nest as deeply as there are functions, so there is no recursion.
  // An entry is a function, and whether its callees have been pushed.
  SmallVector<std::pair<func::FuncOp, bool>> stack;
  while (!order.empty())
    stack.emplace_back(order.pop_back_val(), false);
  while (!stack.empty()) {
    auto [function, isOpen] = stack.pop_back_val();
    if (isOpen)
      order.push_back(function);
    if (!opened.insert(function).second)
      continue;
    stack.emplace_back(function, true);
    size_t first = stack.size();
    function.walk([&](func::CallOp call) {
      if (auto callee =
              symbols.lookup<func::FuncOp>(call.getCalleeAttr().getAttr()))
        stack.emplace_back(callee, false);
    });
    std::reverse(stack.begin() + first, stack.end());
  }
  return order;
}
