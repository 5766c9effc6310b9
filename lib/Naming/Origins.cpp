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

/// Constants become literals, which have no names.
static bool needsNames(Operation *op) {
  return op->getNumResults() &&
         (op->getNumOperands() || !op->hasTrait<OpTrait::ConstantLike>() ||
          !op->getResult(0).getType().isIntOrIndexOrFloat());
}

SmallVector<Operation *> pto::attachOrigins(const AsmParserState &parsed,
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
  SmallVector<Operation *> generic;
  for (const auto &definition : parsed.getOpDefs()) {
    Operation *op = definition.op;
    names.clear();
    if (*definition.loc.Start.getPointer() == '"')
      generic.push_back(op);
    if (needsNames(op))
      spellResults(definition, names);
    op->setLoc(getOrigin(op->getLoc(), names, definition.loc.Start));
  }
  for (const auto &definition : parsed.getBlockDefs())
    for (auto [argument, name] :
         llvm::zip(definition.block->getArguments(), definition.arguments))
      if (name.loc.isValid())
        argument.setLoc(
            getOrigin(argument.getLoc(), getText(name.loc), name.loc.Start));
  return generic;
}

bool pto::isPlain(StringRef text) {
  while ((text = text.ltrim()).starts_with("//"))
    text = text.drop_until([](char c) { return c == '\n' || c == '\r'; });
  if (text.contains('/') || text.contains('\0'))
    return false;
  for (size_t at = 0; (at = text.find("loc", at)) != StringRef::npos; at += 3)
    if (text.substr(at + 3).ltrim().starts_with("("))
      return false;
  return true;
}

/// Reads `%a, %b:2 =` backwards from the end of `before`, and spells the
/// `count` results that it names.
static void spellResults(StringRef before, unsigned count,
                         SmallVectorImpl<char> &names) {
  SmallVector<std::pair<StringRef, unsigned>, 2> groups;
  for (StringRef separator = "=";
       count && (before = before.rtrim()).consume_back(separator);
       separator = ",") {
    size_t start = before.rfind('%');
    auto [name, number] = before.substr(start).split(':');
    unsigned size = 1;
    number.trim().getAsInteger(0, size);
    groups.emplace_back(name.rtrim(), size);
    count -= std::min(count, size);
    before = before.take_front(start);
  }
  llvm::raw_svector_ostream os(names);
  for (auto [name, size] : llvm::reverse(groups))
    for (unsigned result = 0; result < size; ++result) {
      os << (names.empty() ? "" : " ") << name;
      if (size > 1)
        os << '#' << result;
    }
}

SmallVector<Operation *> pto::attachOrigins(Block &parsed,
                                            llvm::SourceMgr &sources) {
  unsigned buffer = sources.getMainFileID();
  StringRef text = sources.getMemoryBuffer(buffer)->getBuffer();
  auto find = [&](FileLineColLoc at) {
    return sources.getBufferInfo(buffer).getPointerForLineNumber(at.getLine()) +
           at.getColumn() - 1 - text.data();
  };
  auto getOrigin = [](FileLineColLoc at, StringRef names) -> Location {
    return OriginLoc::get(at.getContext(), names, at.getFilename(),
                          at.getLine(), at.getColumn(), LocationAttr());
  };
  SmallString<64> names;
  SmallVector<Operation *> generic;
  parsed.walk([&](Operation *op) {
    for (Region &region : op->getRegions())
      for (Block &block : region)
        for (BlockArgument argument : block.getArguments())
          if (auto at = dyn_cast<FileLineColLoc>(argument.getLoc());
              at && text[find(at)] == '%')
            argument.setLoc(getOrigin(
                at, getText(AsmParserState::convertIdLocToRange(
                        SMLoc::getFromPointer(text.data() + find(at))))));
    auto at = dyn_cast<FileLineColLoc>(op->getLoc());
    if (!at)
      return;
    size_t start = find(at);
    if (text[start] == '"')
      generic.push_back(op);
    names.clear();
    if (needsNames(op))
      spellResults(text.take_front(start), op->getNumResults(), names);
    if (!names.empty())
      op->setLoc(getOrigin(at, names));
  });
  return generic;
}
