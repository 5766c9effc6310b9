//===- Locations.cpp - Source names and positions in the IR ---------------===//

#include "pto/Dialect/Locations.h"

using namespace mlir;
using namespace mlir::pto;

OriginLoc pto::findOrigin(Location loc) {
  if (auto origin = dyn_cast<OriginLoc>(loc))
    return origin;
  return isa<FusedLoc, CallSiteLoc>(loc) ? loc->findInstanceOf<OriginLoc>()
                                         : OriginLoc();
}

StringRef pto::getSpelling(Location loc, unsigned result) {
  OriginLoc origin = findOrigin(loc);
  StringRef names = origin ? origin.getNames() : "";
  for (; result && !names.empty(); --result)
    names = names.split(' ').second;
  return names.split(' ').first;
}

StringRef pto::getSpelling(Value value) {
  auto result = dyn_cast<OpResult>(value);
  return getSpelling(value.getLoc(), result ? result.getResultNumber() : 0);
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

Location pto::rename(Location loc, StringRef spelling, const Twine &hint) {
  MLIRContext *context = loc.getContext();
  auto name = StringAttr::get(context, hint);
  FileLineColLoc from = getFrontendPosition(loc);
  TextPosition at = getTextPosition(loc);
  OriginLoc origin = findOrigin(loc);
  return OriginLoc::get(
      context, spelling,
      origin ? origin.getFile() : StringAttr::get(context, at.file), at.line,
      at.column, from ? NameLoc::get(name, from) : NameLoc::get(name));
}
