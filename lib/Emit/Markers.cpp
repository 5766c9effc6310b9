//===- Markers.cpp - Comments that carry names and origins through EmitC --===//

#include "pto/Emit/Markers.h"

#include "mlir/Dialect/EmitC/IR/EmitC.h"
#include "pto/Dialect/Attributes.h"

using namespace mlir;
using namespace mlir::pto;

Markers::Markers(MLIRContext *context) {
  static constexpr llvm::StringLiteral bodies[] = {
      "NAME_HINTS:parameter {}", "NAME_HINTS:variable {}", "PROVENANCE:call",
      "PROVENANCE:statement"};
  for (auto [text, body] : llvm::zip_equal(texts, bodies))
    text = StringAttr::get(context, markerOpening + body + " */");
}

void Markers::insert(OpBuilder &builder, Mark mark, Value variable) const {
  auto marker =
      emitc::VerbatimOp::create(builder, mark.loc, texts[mark.kind],
                                variable ? ValueRange(variable) : ValueRange());
  if (!mark.note.empty())
    marker->setDiscardableAttr(noteAttrName, builder.getStringAttr(mark.note));
}

void Markers::collect(Operation *op, std::vector<Mark> &marks) const {
  if (auto marker = dyn_cast<emitc::VerbatimOp>(op)) {
    const StringAttr *text = llvm::find(texts, marker.getValueAttr());
    auto note =
        dyn_cast_if_present<StringAttr>(op->getDiscardableAttr(noteAttrName));
    if (text != texts.end())
      marks.push_back({Mark::Kind(text - texts.begin()), op->getLoc(),
                       note ? note.strref() : ""});
    return;
  }
  // A switch holds its default first, and prints it last.
  unsigned count = op->getNumRegions(), first = isa<emitc::SwitchOp>(op);
  for (unsigned index = 0; index < count; ++index)
    for (Operation &nested : op->getRegion((first + index) % count).getOps())
      collect(&nested, marks);
}
