//===- Hints.cpp - The names that values would like -----------------------===//

#include "pto/Naming/Hints.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "pto/Dialect/HandleOps.h"
#include "pto/Dialect/Locations.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::pto;

static bool isNumber(StringRef text) {
  return llvm::all_of(text, llvm::isDigit);
}

bool pto::isNumbered(Value value) {
  return isNumber(getSpelling(value).substr(1).split('#').first) &&
         getGivenName(value).empty();
}

bool pto::isAnonymous(Value value) {
  return isNumbered(value) && getInferredName(value).name.empty();
}

bool pto::hasOnlyNumber(Location loc) {
  return isNumber(getSpelling(loc).substr(1)) &&
         getGivenName(loc, 0, 1).empty() && getInferredName(loc).name.empty();
}

static std::string spell(InferredName inferred) {
  return inferred.role.empty()
             ? inferred.name.str()
             : (inferred.name.rtrim('_') + "_" + inferred.role).str();
}

/// `x` for a pointer whose first named view is `%x__ssa_v0_view`.
static std::string getViewStem(Value pointer) {
  std::pair<unsigned, unsigned> earliest{~0U, ~0U};
  std::string name;
  for (Operation *user : pointer.getUsers()) {
    TextPosition position = getTextPosition(user->getLoc());
    if (std::pair at{position.line, position.column};
        isa<MakeTensorViewOp>(user) && at < earliest &&
        !isAnonymous(user->getResult(0))) {
      earliest = at;
      name = getNameHint(user->getResult(0));
    }
  }
  StringRef stem =
      StringRef(name).substr(0, name.find("__", name.find_first_not_of('_')));
  stem.consume_back("_view");
  return stem.str();
}

std::string pto::getNameHint(Value value) {
  if (std::string hint = getGivenName(value); !hint.empty())
    return hint;
  if (InferredName inferred = getInferredName(value); !inferred.name.empty())
    return spell(inferred);
  StringRef name = getSpelling(value).substr(1);
  if (name.starts_with("arg") && isNumber(name.substr(3)) &&
      isPointer(value.getType()))
    if (std::string stem = getViewStem(value); !stem.empty())
      return stem;
  return name.str();
}

std::string pto::getNameHint(Location loc) {
  std::string hint = getGivenName(loc, 0, 1);
  if (hint.empty())
    hint = spell(getInferredName(loc));
  return hint.empty() ? getSpelling(loc).substr(1).str() : hint;
}

std::string pto::getCallName(Operation *op) {
  if (auto call = dyn_cast<func::CallOp>(op))
    return ("call to " + call.getCallee()).str();
  StringRef name = op->getName().stripDialect(), last = name;
  last.consume_front("comm.");
  return isa<SpecOpInterface>(op) &&
                 (last.starts_with("t") || last.starts_with("m"))
             ? last.upper()
             : name.str();
}

Location pto::deriveLocation(Operation *op, Value source, StringRef suffix) {
  return rename(op->getLoc(), "", getNameHint(source) + "_" + suffix);
}
