//===- Python.cpp - Writes the module that calls the C entries ------------===//

#include "Internal.h"

#include "pto/Dialect/Scalars.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::pto;
using llvm::formatv;

static constexpr llvm::StringLiteral runtime =
#include "runtime.py.inc"
    ;

static bool isAmong(StringRef words, StringRef name) {
  return llvm::is_contained(llvm::split(words, ' '), name);
}

/// Whether it is a keyword, or a name that the body of a kernel's function
/// uses.
static bool isTakenLocally(StringRef name) {
  if (isAmong(
          "False None True and as assert async await break class continue "
          "def del elif else except finally for from global if import in "
          "is lambda nonlocal not or pass raise return try while with "
          "yield _Call _call _divide _ends _every _max _min _unsigned _wrap",
          name))
    return true;
  return name.consume_front("_n") && !name.empty() &&
         llvm::all_of(name, llvm::isDigit);
}

/// The same for what runtime.py defines, and the built-in names that it uses.
static bool isTakenGlobally(StringRef name) {
  return isTakenLocally(name) ||
         (name.starts_with("__") && name.ends_with("__") &&
          !name.ends_with("___")) ||
         isAmong("Array Stream _NumPyArray _TorchTensor _ctypes _library _math "
                 "_operator _os _passed _struct _typing annotations load "
                 "AttributeError OverflowError RuntimeError TypeError "
                 "ValueError ZeroDivisionError bool dict float getattr hasattr "
                 "int isinstance len list object property range round set "
                 "staticmethod "
                 "str tuple type zip",
                 name);
}

/// What NumPy and torch call it. NumPy lacks the narrow floats, so an array of
/// their bits will do too.
static StringRef getTypeNames(Element element) {
  // By `Element`.
  static constexpr llvm::StringLiteral names[] = {"bool",
                                                  "int8",
                                                  "uint8",
                                                  "int16",
                                                  "uint16",
                                                  "int32",
                                                  "uint32",
                                                  "int64",
                                                  "uint64",
                                                  "float16",
                                                  "bfloat16 uint16",
                                                  "float32",
                                                  "float64",
                                                  "float8_e4m3fn uint8",
                                                  "float8_e5m2 uint8",
                                                  "float8_e8m0fnu uint8",
                                                  "uint8",
                                                  "uint8",
                                                  "float4_e2m1fn_x2 uint8"};
  static_assert(std::size(names) == numElements);
  return names[unsigned(element)];
}

/// 8-bit floats are given as their bits.
static bool isReal(Type scalar) {
  return !scalar.isIntOrIndex() && getInfo(*getHeldElement(scalar)).bytes > 1;
}

static StringRef getAnnotation(Type type) {
  if (isPointer(type))
    return "Array";
  return isReal(type) ? "float" : type.isInteger(1) ? "bool" : "int";
}

static std::string spellCheck(const KernelParameter &parameter,
                              StringRef name) {
  Type type = parameter.type;
  Element element = *getHeldElement(type);
  auto spell = [](bool value) { return value ? "True" : "False"; };
  if (isPointer(type))
    return formatv(R"(_call.array("{0}", {0}, "{1}", {2}, written={3}))", name,
                   getTypeNames(element), getInfo(element).bytes,
                   spell(parameter.isWritten));
  if (isReal(type))
    return formatv(R"(_call.real("{0}", {0}, "{1}"))", name,
                   getInfo(element).spelling);
  bool isInteger = type.isIntOrIndex();
  // The checks of sizes compute with a plain integer, where NumPy's would wrap.
  if (type.isInteger(1))
    return formatv(R"({0} = _call.flag("{0}", {0}))", name);
  return formatv(R"({0} = _call.integer("{0}", {0}, {1}, signed={2}))", name,
                 isInteger ? getIntegerWidth(type) : 8,
                 spell(isInteger && !type.isUnsignedInteger()));
}

/// Names are the author's, so flake8 must let a long one or an `l` pass.
static void writeLine(raw_ostream &os, unsigned indent, const Twine &text,
                      StringRef declared = "") {
  std::string line = std::string(indent, ' ') + text.str();
  if (isAmong("l I O", declared))
    line += "  # noqa: E741, E743";
  if (line.size() > 79)
    line += StringRef(line).contains("# noqa") ? ", E501" : "  # noqa: E501";
  os << line << '\n';
}

static std::string substitute(StringRef line, ArrayRef<std::string> names) {
  std::string text;
  for (size_t at = 0; (at = line.find('$')) != StringRef::npos;) {
    text += line.take_front(at);
    line = line.drop_front(at + 1);
    unsigned position = 0;
    line.consumeInteger(10, position);
    text += names[position];
  }
  return text + line.str();
}

/// Each of `wanted` that is free keeps its name, before any other is changed.
static SmallVector<std::string> pickNames(ArrayRef<StringRef> wanted,
                                          bool (*isTaken)(StringRef)) {
  llvm::StringSet<> all(llvm::from_range, wanted), given;
  return llvm::map_to_vector(wanted, [&](StringRef own) {
    return makeFree(own, [&](StringRef name) {
      return isTaken(name) || (name != own && all.contains(name)) ||
             !given.insert(name).second;
    });
  });
}

static void writeKernel(raw_ostream &os, const HostInterface &host,
                        const Kernel &kernel, StringRef name) {
  auto wanted = llvm::map_to_vector(
      kernel.parameters, [](const auto &each) { return StringRef(each.name); });
  wanted.append({"blocks", "stream"});
  SmallVector<std::string> names = pickNames(wanted, isTakenLocally);
  StringRef blocks = names.end()[-2], stream = names.back();

  writeLine(os << "\n\n", 0, "def " + name + "(", name);
  SmallVector<StringRef> written;
  for (auto [each, own] : llvm::zip(kernel.parameters, names)) {
    writeLine(os, 4, own + ": " + getAnnotation(each.type) + ",", own);
    if (each.isWritten && isPointer(each.type))
      written.push_back(own);
  }
  os << formatv("    *,\n    {0}: int = 1,\n    {1}: Stream = None,\n) -> "
                "None:\n",
                blocks, stream);
  writeLine(os, 4,
            R"("""Launches the kernel, which may write )" +
                (written.empty() ? "nothing" : llvm::join(written, ", ")) +
                R"(.""")");
  writeLine(os, 4, "with _Call(");
  writeLine(os, 8,
            formatv(R"("{0}", "{1}", {2}, {3})", kernel.name,
                    spellSignature(host, kernel), blocks, stream));
  writeLine(os, 4,
            kernel.parameters.empty() ? "):\n        pass" : ") as _call:");
  for (auto [each, own] : llvm::zip(kernel.parameters, names))
    writeLine(os, 8, spellCheck(each, own), own);
  if (!kernel.sizeChecks.empty())
    writeLine(os, 8, "if _call.has_new_sizes():");
  for (StringRef line : kernel.sizeChecks)
    writeLine(os, 12, substitute(line, names));
}

std::string pto::writePython(const HostInterface &host) {
  std::string text;
  llvm::raw_string_ostream os(text);
  // Python takes `coding: NAME` in a comment on the first two lines for the
  // file's encoding, and linters read comments too.
  std::string origin = spellOrigin(host);
  for (auto [sign, escape] : {std::pair{':', "\\072"}, {'=', "\\075"}})
    origin = llvm::join(llvm::split(origin, sign), escape);
  writeLine(os, 0, "# " + origin);
  os << runtime;
  auto wanted = llvm::map_to_vector(
      host.kernels, [](const Kernel &kernel) { return kernel.name; });
  for (auto [kernel, name] :
       llvm::zip(host.kernels, pickNames(wanted, isTakenGlobally)))
    writeKernel(os, host, kernel, name);
  return text;
}
