//===- Hints.cpp - The names that values would like -----------------------===//

#include "pto/Naming/Hints.h"

#include "pto/Dialect/HandleOps.h"
#include "pto/Dialect/Locations.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::pto;

/// The names in a front end's location, in order.
static void collectNames(Attribute attr, SmallVectorImpl<StringRef> &names) {
  if (auto name = dyn_cast<StringAttr>(attr)) {
    names.push_back(name);
  } else if (auto named = dyn_cast<NameLoc>(attr)) {
    names.push_back(named.getName());
  } else if (auto call = dyn_cast<CallSiteLoc>(attr)) {
    collectNames(LocationAttr(call.getCallee()), names);
  } else if (auto fused = dyn_cast<FusedLoc>(attr)) {
    if (auto array = dyn_cast_if_present<ArrayAttr>(fused.getMetadata()))
      for (auto name : array.getValue())
        collectNames(name, names);
    if (names.empty())
      for (LocationAttr part : fused.getLocations())
        collectNames(part, names);
  }
}

/// For one of the `count` results of the op at `loc`.
static std::string getFrontendHint(Location loc, unsigned index,
                                   unsigned count) {
  OriginLoc origin = findOrigin(loc);
  LocationAttr given = origin ? origin.getGiven() : LocationAttr(loc);
  if (!given || isa<FileLineColLoc>(given))
    return {};
  SmallVector<StringRef> names;
  collectNames(given, names);
  if (names.size() == 1 && count > 1 && !names.front().empty())
    return (names.front() + "_" + Twine(index)).str();
  return index < names.size() ? names[index].str() : std::string();
}

static std::string getFrontendHint(Value value) {
  auto result = dyn_cast<OpResult>(value);
  return getFrontendHint(value.getLoc(), result ? result.getResultNumber() : 0,
                         result ? result.getOwner()->getNumResults() : 1);
}

static bool isNumber(StringRef text) {
  return llvm::all_of(text, llvm::isDigit);
}

bool pto::isAnonymous(Value value) {
  return isNumber(getSpelling(value).substr(1).split('#').first) &&
         getFrontendHint(value).empty();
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
  if (std::string hint = getFrontendHint(value); !hint.empty())
    return hint;
  StringRef name = getSpelling(value).substr(1);
  if (name.starts_with("arg") && isNumber(name.substr(3)) &&
      isPointer(value.getType()))
    if (std::string stem = getViewStem(value); !stem.empty())
      return stem;
  return name.str();
}

std::string pto::getNameHint(Location loc) {
  std::string hint = getFrontendHint(loc, 0, 1);
  return hint.empty() ? getSpelling(loc).substr(1).str() : hint;
}

Location pto::deriveLocation(Operation *op, Value source, StringRef suffix) {
  return rename(op->getLoc(), "", getNameHint(source) + "_" + suffix);
}
