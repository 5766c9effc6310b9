//===- Numbering.cpp - Equal numbers for equal operands -------------------===//

#include "Numbering.h"

#include "pto/Dialect/Scalars.h"

using namespace mlir;
using namespace mlir::pto;
using namespace mlir::pto::optimise;

/// A value at the end of a longer chain is equal only to itself.
static constexpr unsigned maxDepth = 16;

void Numbering::add(Key &key, const void *identity) {
  key.push_back(reinterpret_cast<intptr_t>(identity));
}

void Numbering::add(Key &key, const Linear &form) {
  key.append({form.constant, int64_t(form.terms.size())});
  for (auto [unknown, factor] : form.terms)
    key.append({unknown, factor});
}

void Numbering::addKind(Key &key, Operation *op) {
  add(key, op->getName().getAsOpaquePointer());
  add(key, op->getAttrDictionary().getAsOpaquePointer());
}

void Numbering::add(Key &key, Value value, unsigned depth) {
  if (auto found = numbers.find(value); found != numbers.end())
    return key.push_back(found->second);
  Key own;
  add(own, value.getType().getAsOpaquePointer());
  Operation *op = value.getDefiningOp();
  if (value.getType().isIntOrIndex()) {
    add(own, forms.get(value));
  } else if (op && depth < maxDepth && op->getNumResults() == 1 &&
             op->getNumRegions() == 0 && isSpeculatable(op) &&
             !(isa<ViewType>(value.getType()) && handles.canMove(value))) {
    addKind(own, op);
    for (Value operand : op->getOperands())
      add(own, operand, depth + 1);
  } else {
    add(own, value.getAsOpaquePointer());
  }
  key.push_back(numbers[value] =
                    known.try_emplace(own, known.size()).first->second);
}
