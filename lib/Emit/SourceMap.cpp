//===- SourceMap.cpp - Writes the source map as JSON ----------------------===//

#include "pto/Emit/SourceMap.h"

#include "pto/Dialect/Attributes.h"
#include "llvm/Support/JSON.h"

using namespace mlir;
using namespace mlir::pto;
namespace json = llvm::json;

static void writePositions(json::OStream &out, Location loc) {
  TextPosition text = getTextPosition(loc);
  if (text.line)
    out.attribute("pto",
                  json::Object{{"line", text.line}, {"column", text.column}});
  if (FileLineColLoc from = getFrontendPosition(loc))
    out.attribute("frontend",
                  json::Object{{"file", json::fixUTF8(from.getFilename())},
                               {"line", from.getLine()},
                               {"column", from.getColumn()}});
}

std::string SourceMap::toJSON(StringRef input) const {
  std::string text;
  llvm::raw_string_ostream os(text);
  json::OStream out(os);
  out.object([&] {
    out.attribute("version", 1);
    out.attribute("input", json::fixUTF8(input));
    out.attributeArray("lines", [&] {
      for (const Line &line : lines)
        out.object([&] {
          out.attribute("line", line.line);
          writePositions(out, line.loc);
        });
    });
    out.attributeArray("identifiers", [&] {
      for (const Identifier &identifier : identifiers)
        out.object([&] {
          out.attribute("function", identifier.function);
          out.attribute("name", identifier.name);
          out.attribute("line", identifier.line);
          out.attribute("ssa", identifier.spelling);
          writePositions(out, identifier.loc);
        });
    });
  });
  return text + "\n";
}
