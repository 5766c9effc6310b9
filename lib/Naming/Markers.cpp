//===- Markers.cpp - Finds name hints, and inserts markers ----------------===//

#include "pto/Naming/Markers.h"

#include "mlir/Dialect/EmitC/IR/EmitC.h"
#include "pto/Dialect/Attributes.h"
#include "pto/Dialect/HandleOps.h"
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

static std::string getFrontendHint(Value value) {
  auto origin = dyn_cast<OriginLoc>(value.getLoc());
  LocationAttr given =
      origin ? origin.getGiven() : LocationAttr(value.getLoc());
  if (!given || isa<FileLineColLoc>(given))
    return {};
  SmallVector<StringRef> names;
  collectNames(given, names);
  auto result = dyn_cast<OpResult>(value);
  unsigned count = result ? result.getOwner()->getNumResults() : 1;
  unsigned index = result ? result.getResultNumber() : 0;
  if (names.size() == 1 && count > 1 && !names.front().empty())
    return (names.front() + "_" + Twine(index)).str();
  return index < names.size() ? names[index].str() : std::string();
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

Location pto::deriveLocation(Operation *op, Value source, StringRef suffix) {
  MLIRContext *context = op->getContext();
  auto name = StringAttr::get(context, getNameHint(source) + "_" + suffix);
  FileLineColLoc from = getFrontendPosition(op->getLoc());
  TextPosition at = getTextPosition(op->getLoc());
  return OriginLoc::get(context, "", StringAttr::get(context, at.file), at.line,
                        at.column,
                        from ? NameLoc::get(name, from) : NameLoc::get(name));
}

void pto::insertMarker(OpBuilder &builder, Value variable, Mark mark,
                       std::vector<Mark> &marks) {
  SmallString<48> text(variable ? nameMarker : lineMarker);
  text.append({variable ? "{}=" : "", llvm::utostr(marks.size()), " */"});
  emitc::VerbatimOp::create(builder, mark.loc, text,
                            variable ? ValueRange(variable) : ValueRange());
  marks.push_back(std::move(mark));
}
