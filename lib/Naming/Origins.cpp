//===- Origins.cpp - Captures source names and positions ------------------===//

#include "pto/Naming/Origins.h"

#include "mlir/AsmParser/AsmParserState.h"
#include "pto/Dialect/Locations.h"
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

static FileLineColLoc findPosition(Location loc) {
  auto position = dyn_cast<FileLineColLoc>(loc);
  return position ? position : loc->findInstanceOf<FileLineColLoc>();
}

/// The last `count` parts of a path.
static StringRef getTail(StringRef path, unsigned count) {
  size_t start = path.size();
  for (; count && start != StringRef::npos; --count)
    start = path.find_last_of("/\\", start);
  return path.substr(start + 1);
}

/// For each source file whose base name another has too, the shortest end of
/// its path that no other has.
static DenseMap<StringAttr, StringAttr>
labelSources(const AsmParserState &parsed, StringRef input) {
  llvm::SmallSetVector<StringAttr, 4> files;
  auto add = [&](Location loc) {
    if (FileLineColLoc from = findPosition(loc);
        from && from.getFilename() != input)
      files.insert(from.getFilename());
  };
  for (const auto &definition : parsed.getOpDefs())
    add(definition.op->getLoc());
  for (const auto &definition : parsed.getBlockDefs())
    for (BlockArgument argument : definition.block->getArguments())
      add(argument.getLoc());
  DenseMap<StringAttr, StringAttr> labels;
  SmallVector<StringAttr> open(files.getArrayRef());
  for (unsigned count = 1; !open.empty(); ++count) {
    llvm::StringMap<unsigned> uses;
    for (StringAttr file : open)
      ++uses[getTail(file, count)];
    llvm::erase_if(open, [&](StringAttr file) {
      StringRef tail = getTail(file, count);
      if (uses[tail] > 1 && tail != file)
        return false;
      if (count > 1)
        labels[file] = StringAttr::get(file.getContext(), tail);
      return true;
    });
  }
  return labels;
}

/// The front-end position of the first op within `op` that has one.
static LocationAttr findInnerPosition(Operation *op) {
  for (Region &region : op->getRegions())
    for (Operation &inner : region.getOps())
      if (FileLineColLoc from = getFrontendPosition(inner.getLoc()))
        return from;
  return {};
}

SmallVector<Operation *> pto::attachOrigins(const AsmParserState &parsed,
                                            llvm::SourceMgr &sources) {
  unsigned buffer = sources.getMainFileID();
  StringRef input = sources.getMemoryBuffer(buffer)->getBufferIdentifier();
  DenseMap<StringAttr, StringAttr> labels = labelSources(parsed, input);
  StringAttr file;
  auto getOrigin = [&](Location loc, StringRef names, SMLoc at) -> Location {
    MLIRContext *context = loc.getContext();
    if (!file)
      file = StringAttr::get(context, input);
    // Without a `loc(...)`, the parser has already looked the position up.
    auto own = dyn_cast<FileLineColLoc>(loc);
    if (own && own.getFilename() == file)
      return names.empty() ? loc
                           : OriginLoc::get(context, names, file, own.getLine(),
                                            own.getColumn(), LocationAttr(),
                                            StringAttr());
    auto [line, column] = sources.getLineAndColumn(at, buffer);
    FileLineColLoc from = labels.empty() ? nullptr : findPosition(loc);
    return OriginLoc::get(context, names, file, line, column, loc,
                          from ? labels.lookup(from.getFilename()) : nullptr);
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
    // The ops within it came before it.
    Location loc = op->getLoc();
    if (op->getNumRegions() && !op->hasTrait<OpTrait::IsIsolatedFromAbove>())
      if (FileLineColLoc own = findPosition(loc);
          !own || own.getFilename() == input)
        if (LocationAttr inner = findInnerPosition(op))
          loc = own || isa<UnknownLoc>(loc)
                    ? Location(inner)
                    : FusedLoc::get(op->getContext(), {loc, inner});
    op->setLoc(getOrigin(loc, names, definition.loc.Start));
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
                          at.getLine(), at.getColumn(), LocationAttr(),
                          StringAttr());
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
