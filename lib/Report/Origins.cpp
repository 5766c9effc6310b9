//===- Origins.cpp - The front end's positions and files ------------------===//

#include "Json.h"

#include "pto/Emit/SourceTexts.h"
#include "pto/Report/Report.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::pto;
namespace json = llvm::json;

void Report::addOrigins(ModuleOp module, bool readsFiles) {
  SourceTexts texts;
  DenseMap<StringAttr, unsigned> indices;
  module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    FileLineColLoc from = getFrontendPosition(op->getLoc());
    if (!from)
      return;
    StringAttr path = from.getFilename();
    auto [index, isNew] = indices.try_emplace(path, files.size());
    if (isNew)
      files.push_back(json::Object{
          {"path", toText(path)},
          {"text",
           readsFiles ? toText(llvm::join(texts.getLines(path), "\n")) : ""}});
    origins.push_back(json::Array{getTextPosition(op->getLoc()).line,
                                  index->second, from.getLine(),
                                  from.getColumn()});
  });
}
