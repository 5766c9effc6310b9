//===- Dialect.cpp - Registers ops, types and attributes ------------------===//

#include "pto/Dialect/Dialect.h"

#include "mlir/IR/DialectImplementation.h"
#include "pto/Dialect/Instruction.h"
#include "pto/Dialect/Syntax.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::pto;

/// `16x?xf32`
static ParseResult parseShaped(AsmParser &parser, SmallVector<int64_t> &shape,
                               Type &element) {
  return failure(parser.parseDimensionList(shape) || parser.parseType(element));
}

static void printShaped(AsmPrinter &printer, ArrayRef<int64_t> shape,
                        Type element) {
  printer.printDimensionList(shape);
  printer << "x" << element;
}

#include "pto/Dialect/Dialect.cpp.inc"
#include "pto/Dialect/Interface.cpp.inc"

#define GET_TYPEDEF_CLASSES
#include "pto/Dialect/Types.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "pto/Dialect/Attrs.cpp.inc"

namespace mlir::pto::enums {
#include "pto/Dialect/Enums.cpp.inc"
} // namespace mlir::pto::enums

#define FAMILY(Name)                                                           \
  template <>                                                                  \
  void PTODialect::addFamily<families::Name>(OpFilter);
#include "pto/Dialect/Families.inc"

void PTODialect::initialize() {
  addTypesAndAttributes();
  addAllOps();
}

PTODialect::PTODialect(MLIRContext *context, WithoutOps)
    : Dialect(getDialectNamespace(), context, TypeID::get<PTODialect>()) {
  addTypesAndAttributes();
}

PTODialect *PTODialect::loadFor(StringRef text, MLIRContext *context) {
  auto *dialect = static_cast<PTODialect *>(context->getOrLoadDialect(
      getDialectNamespace(), TypeID::get<PTODialect>(), [&] {
        return std::unique_ptr<Dialect>(new PTODialect(context, WithoutOps()));
      }));
  dialect->addOpsFor(text);
  return dialect;
}

void PTODialect::addTypesAndAttributes() {
  addTypes<
#define GET_TYPEDEF_LIST
#include "pto/Dialect/Types.cpp.inc"
      >();
  addAttributes<
#define GET_ATTRDEF_LIST
#include "pto/Dialect/Attrs.cpp.inc"
      >();
}

void PTODialect::addOps(OpFilter wanted) {
  auto isMissing = [&](StringRef name, const OpSpec &spec) {
    return wanted(name, spec) &&
           !RegisteredOperationName::lookup(name, getContext());
  };
#define FAMILY(Name) addFamily<families::Name>(isMissing);
#include "pto/Dialect/Families.inc"
}

void PTODialect::addAllOps() {
  addOps([](StringRef, const OpSpec &) { return true; });
}

void PTODialect::addOpsFor(StringRef text) {
  // By length, which is quicker than to hash the name of every op.
  std::array<SmallVector<StringRef, 4>, 40> names;
  for (size_t dot = 3; (dot = text.find('.', dot)) != StringRef::npos; ++dot) {
    StringRef name = text.substr(dot - 3, names.size() - 1);
    if (!name.starts_with("pto") || (dot > 3 && text[dot - 4] == '!'))
      continue;
    name = name.take_while(
        [](char c) { return llvm::isAlnum(c) || c == '_' || c == '.'; });
    if (!llvm::is_contained(names[name.size()], name))
      names[name.size()].push_back(name);
  }
  bool hasFifos = false;
  addOps([&](StringRef name, const OpSpec &spec) {
    assert(name.size() < names.size() && "the name of an op is too long");
    bool isNamed = llvm::is_contained(names[name.size()], name);
    hasFifos |= isNamed && spec.isFifoOp;
    return isNamed || (spec.isMadeByPasses && !spec.isFifoOp);
  });
  if (hasFifos)
    addOps([](StringRef, const OpSpec &spec) { return spec.isMadeByPasses; });
}

const TileInfo &TileBufType::getInfo() const { return getImpl()->info; }

/// An alias can mean something else in the next file that a context reads.
static bool mayUseAlias(StringRef spelling) {
  auto hasAlias = [&](StringRef ours) {
    return spelling.contains(ours[0]) &&
           spelling.count(ours[0]) != spelling.count(ours);
  };
  return hasAlias("!pto.") || hasAlias("#pto.");
}

Type PTODialect::parseType(DialectAsmParser &parser) const {
  // The cache has no lock. MLIR resumes after the type's text however much of
  // it was read.
  bool caches = !getContext()->isMultithreadingEnabled();
  if (Type known =
          caches ? typesBySpelling.lookup(parser.getFullSymbolSpec()) : Type())
    return known;
  StringRef keyword;
  Type type;
  if (!generatedTypeParser(parser, &keyword, type).has_value())
    parser.emitError(parser.getNameLoc(), "unknown type '!pto.")
        << keyword << "'";
  if (caches && !mayUseAlias(parser.getFullSymbolSpec()))
    typesBySpelling[parser.getFullSymbolSpec()] = type;
  return type;
}

void PTODialect::printType(Type type, DialectAsmPrinter &printer) const {
  (void)generatedTypePrinter(type, printer);
}

Attribute PTODialect::parseAttribute(DialectAsmParser &parser,
                                     Type type) const {
  StringRef keyword;
  Attribute attr;
  if (generatedAttributeParser(parser, &keyword, type, attr).has_value())
    return attr;
  for (const EnumKind *kind : enums::all) {
    if (kind->keyword != keyword)
      continue;
    bool bracketed = succeeded(parser.parseOptionalLess());
    const EnumCase *choice = nullptr;
    if (parseCase(parser, *kind, choice) ||
        (bracketed && parser.parseGreater()))
      return {};
    return EnumAttr::get(getContext(), kind, choice);
  }
  parser.emitError(parser.getNameLoc(), "unknown attribute '#pto.")
      << keyword << "'";
  return {};
}

void PTODialect::printAttribute(Attribute attr,
                                DialectAsmPrinter &printer) const {
  if (succeeded(generatedAttributePrinter(attr, printer)))
    return;
  auto mode = cast<EnumAttr>(attr);
  bool dotted = mode.getKind()->dotted;
  printer << mode.getKind()->keyword << (dotted ? "<" : " ")
          << mode.getChoice()->spelling << (dotted ? ">" : "");
}
