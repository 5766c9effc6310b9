//===- Origins.cpp - Captures source names and positions ------------------===//

#include "pto/Naming/Origins.h"

#include "mlir/AsmParser/AsmParserState.h"
#include "pto/Dialect/Dialect.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
using namespace mlir::pto;

static StringRef getText(SMRange range) {
  return {range.Start.getPointer(),
          size_t(range.End.getPointer() - range.Start.getPointer())};
}

/// The spellings of an op's results, separated by spaces.
static void spellResults(const AsmParserState::OperationDefinition &definition,
                         SmallVectorImpl<char> &names) {
  llvm::raw_svector_ostream os(names);
  unsigned end = definition.op->getNumResults();
  for (auto [index, group] : llvm::enumerate(definition.resultGroups)) {
    unsigned next = index + 1 < definition.resultGroups.size()
                        ? definition.resultGroups[index + 1].startIndex
                        : end;
    for (unsigned result = group.startIndex; result < next; ++result) {
      os << (result ? " " : "") << getText(group.definition.loc);
      if (next - group.startIndex > 1)
        os << '#' << result - group.startIndex;
    }
  }
}

void pto::attachOrigins(const AsmParserState &parsed,
                        llvm::SourceMgr &sources) {
  unsigned buffer = sources.getMainFileID();
  StringAttr file;
  auto getOrigin = [&](Location loc, StringRef names, SMLoc at) -> Location {
    MLIRContext *context = loc.getContext();
    if (!file)
      file = StringAttr::get(
          context, sources.getMemoryBuffer(buffer)->getBufferIdentifier());
    // Without a `loc(...)`, the parser has already looked the position up.
    auto own = dyn_cast<FileLineColLoc>(loc);
    if (own && own.getFilename() == file)
      return names.empty() ? loc
                           : OriginLoc::get(context, names, file, own.getLine(),
                                            own.getColumn(), LocationAttr());
    auto [line, column] = sources.getLineAndColumn(at, buffer);
    return OriginLoc::get(context, names, file, line, column, loc);
  };

  SmallString<64> names;
  for (const auto &definition : parsed.getOpDefs()) {
    Operation *op = definition.op;
    names.clear();
    // Constants become literals, which have no names.
    if (!op->hasTrait<OpTrait::ConstantLike>() ||
        !op->getResult(0).getType().isIntOrIndexOrFloat())
      spellResults(definition, names);
    op->setLoc(getOrigin(op->getLoc(), names, definition.loc.Start));
  }
  for (const auto &definition : parsed.getBlockDefs())
    for (auto [argument, name] :
         llvm::zip(definition.block->getArguments(), definition.arguments))
      if (name.loc.isValid())
        argument.setLoc(
            getOrigin(argument.getLoc(), getText(name.loc), name.loc.Start));
}
