//===- Locations.cpp - Source names and positions in the IR ---------------===//

#include "pto/Dialect/Locations.h"

#include "llvm/Support/Path.h"

using namespace mlir;
using namespace mlir::pto;

OriginLoc pto::findOrigin(Location loc) {
  if (auto origin = dyn_cast<OriginLoc>(loc))
    return origin;
  return isa<FusedLoc, CallSiteLoc>(loc) ? loc->findInstanceOf<OriginLoc>()
                                         : OriginLoc();
}

/// The word for one result among an origin's names.
static StringRef getEntry(Location loc, unsigned result) {
  OriginLoc origin = findOrigin(loc);
  StringRef names = origin ? origin.getNames() : "";
  for (; result && !names.empty(); --result)
    names = names.split(' ').second;
  return names.split(' ').first;
}

static unsigned getIndex(Value value) {
  auto result = dyn_cast<OpResult>(value);
  return result ? result.getResultNumber() : 0;
}

StringRef pto::getSpelling(Location loc, unsigned result) {
  return getEntry(loc, result).split('=').first;
}

StringRef pto::getSpelling(Value value) {
  return getSpelling(value.getLoc(), getIndex(value));
}

InferredName pto::getInferredName(Location loc, unsigned result) {
  auto [name, role] = getEntry(loc, result).split('=').second.split(':');
  return {name, role};
}

InferredName pto::getInferredName(Value value) {
  return getInferredName(value.getLoc(), getIndex(value));
}

void pto::setInferredNames(ArrayRef<std::pair<Value, InferredName>> values) {
  Value first = values.front().first;
  OriginLoc origin = findOrigin(first.getLoc());
  SmallString<128> names;
  unsigned index = 0;
  for (StringRef entry : llvm::split(origin.getNames(), ' ')) {
    names += index ? " " : "";
    if (!values.empty() && getIndex(values.front().first) == index) {
      auto [name, role] = values.consume_front().second;
      names.append(
          {entry.split('=').first, "=", name, role.empty() ? "" : ":", role});
    } else {
      names += entry;
    }
    ++index;
  }
  first.setLoc(OriginLoc::get(first.getContext(), names, origin.getFile(),
                              origin.getLine(), origin.getColumn(),
                              origin.getGiven(), origin.getLabel()));
}

ArrayRef<Location> pto::getParts(const Location &loc) {
  auto fused = dyn_cast<FusedLoc>(loc);
  return fused ? fused.getLocations() : ArrayRef(loc);
}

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

std::string pto::getGivenName(Location loc, unsigned result, unsigned count) {
  OriginLoc origin = findOrigin(loc);
  LocationAttr given = origin ? origin.getGiven() : LocationAttr(loc);
  if (!given || isa<FileLineColLoc>(given))
    return {};
  SmallVector<StringRef> names;
  collectNames(given, names);
  if (names.size() == 1 && count > 1 && !names.front().empty())
    return (names.front() + "_" + Twine(result)).str();
  return result < names.size() ? names[result].str() : std::string();
}

std::string pto::getGivenName(Value value) {
  auto result = dyn_cast<OpResult>(value);
  return getGivenName(value.getLoc(), result ? result.getResultNumber() : 0,
                      result ? result.getOwner()->getNumResults() : 1);
}

std::string pto::getSourceName(Value value) {
  std::string given = getGivenName(value);
  if (!given.empty())
    return given;
  StringRef inferred = getInferredName(value).name;
  return (inferred.empty() ? getSpelling(value) : inferred).str();
}

std::string pto::describeValue(Value value) {
  std::string name = getSourceName(value);
  StringRef spelling = getSpelling(value);
  return spelling.empty() || name == spelling
             ? name
             : (name + " (" + spelling + ")").str();
}

TextPosition pto::getTextPosition(Location loc) {
  if (OriginLoc origin = findOrigin(loc))
    return {origin.getFile(), origin.getLine(), origin.getColumn()};
  if (auto position = dyn_cast<FileLineColLoc>(loc))
    return {position.getFilename(), position.getLine(), position.getColumn()};
  return {};
}

FileLineColLoc pto::getFrontendPosition(Location loc) {
  OriginLoc origin = findOrigin(loc);
  LocationAttr given = origin ? origin.getGiven() : LocationAttr();
  if (!given)
    return {};
  if (auto position = dyn_cast<FileLineColLoc>(given))
    return position;
  return given.findInstanceOf<FileLineColLoc>();
}

std::string pto::citeFrontend(Location loc) {
  FileLineColLoc from = getFrontendPosition(loc);
  if (!from || !from.getLine())
    return {};
  StringAttr label = findOrigin(loc).getLabel();
  return ((label ? label.strref()
                 : llvm::sys::path::filename(from.getFilename(),
                                             llvm::sys::path::Style::windows)) +
          ":" + Twine(from.getLine()))
      .str();
}

std::string pto::cite(Location loc) {
  std::string text = citeFrontend(loc);
  if (unsigned line = getTextPosition(loc).line)
    text += (text.empty() ? "line " : ", line ") + std::to_string(line);
  return text;
}

/// The place of `loc` in the text, with other names and another `loc(...)`.
static Location relabel(Location loc, StringRef names, LocationAttr given) {
  MLIRContext *context = loc.getContext();
  TextPosition at = getTextPosition(loc);
  OriginLoc origin = findOrigin(loc);
  return OriginLoc::get(
      context, names,
      origin ? origin.getFile() : StringAttr::get(context, at.file), at.line,
      at.column, given, origin ? origin.getLabel() : StringAttr());
}

Location pto::rename(Location loc, StringRef spelling, const Twine &hint) {
  auto name = StringAttr::get(loc.getContext(), hint);
  FileLineColLoc from = getFrontendPosition(loc);
  return relabel(loc, spelling,
                 from ? NameLoc::get(name, from) : NameLoc::get(name));
}

Location pto::suggestName(Location loc, StringRef spelling, StringRef hint) {
  SmallString<64> entry({spelling, "=", hint});
  std::replace_if(
      entry.begin(), entry.end(), [](char c) { return c == ' ' || c == ':'; },
      '_');
  return relabel(loc, entry, getFrontendPosition(loc));
}
