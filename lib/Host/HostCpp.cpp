//===- HostCpp.cpp - Writes the C entries of the kernels ------------------===//

#include "Internal.h"

#include "pto/Dialect/Locations.h"
#include "pto/Naming/Identifiers.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::pto;
using llvm::formatv;

static constexpr llvm::StringLiteral launcher =
#include "Launcher.hpp.inc"
    ;

/// Goes before the names of the global functions in their second inclusion.
static constexpr llvm::StringLiteral cubePrefix = "ptoas_cube_";

static StringRef spellElement(Type type) {
  return getInfo(*getHeldElement(type)).cpp;
}

/// A parameter of the C entry, in the type that the kernel takes.
static std::string spellConverted(const KernelParameter &parameter) {
  if (isPointer(parameter.type))
    return formatv("({0}*) {1}", spellElement(parameter.type), parameter.name);
  if (getPassedElement(parameter.type) == getHeldElement(parameter.type))
    return parameter.name;
  return formatv("__builtin_bit_cast({0}, {1})", spellElement(parameter.type),
                 parameter.name);
}

static std::string
spellArguments(const Kernel &kernel, const KernelFunction &function,
               function_ref<std::string(const KernelParameter &)> spell) {
  // By `Query`.
  static constexpr llvm::StringLiteral queries[] = {
      "", "get_block_idx()", "get_block_num()", "get_subblockid()"};
  return llvm::join(
      llvm::map_range(function.arguments,
                      [&](const KernelFunction::Argument &each) {
                        return each.query
                                   ? queries[each.query].str()
                                   : spell(kernel.parameters[each.parameter]);
                      }),
      ", ");
}

namespace {
/// The C entry of one kernel.
struct Entry {
  Entry(const HostInterface &host, const Kernel &source);

  /// `place` is where the library's pointers must point.
  void writeOpening(raw_ostream &os, StringRef place) const;
  void writeForSimulator(raw_ostream &os, bool includesTwice) const;
  void writeForDevice(raw_ostream &os) const;

  const HostInterface &host;
  /// With parameter names that C++ allows.
  Kernel kernel;
  std::string blocks, stream;
};
} // namespace

Entry::Entry(const HostInterface &host, const Kernel &source)
    : host(host), kernel(source) {
  llvm::StringSet<> taken{kernel.name};
  auto take = [&](StringRef wanted) {
    std::string legal = wanted.str();
    if (isReserved(wanted) || wanted == kernel.name)
      legal += "_v";
    return makeFree(legal,
                    [&](StringRef name) { return !taken.insert(name).second; });
  };
  for (KernelParameter &each : kernel.parameters)
    each.name = take(each.name);
  blocks = take("blocks");
  stream = take("stream");
}

void Entry::writeOpening(raw_ostream &os, StringRef place) const {
  os << formatv("\nextern \"C\" const char* ptoas_signature_{0}() {{ return "
                "\"{1}: {2}\"; }\n",
                kernel.name, place, spellSignature(host, kernel))
     << formatv("extern \"C\" void launch_{0}(uint32_t {1}, void* {2}",
                kernel.name, blocks, stream);
  for (const KernelParameter &each : kernel.parameters)
    os << ", "
       << (isPointer(each.type) ? llvm::StringLiteral("void*")
                                : getInfo(getPassedElement(each.type)).cpp)
       << ' ' << each.name;
  os << ") {\n";
}

void Entry::writeForSimulator(raw_ostream &os, bool includesTwice) const {
  if (kernel.meetsBlocksAt) {
    std::string place;
    appendInert(place, cite(*kernel.meetsBlocksAt), /*inString=*/true);
    os << formatv("\n#error \"{0} waits for all its blocks ({1}), which the "
                  "CPU simulator cannot do\"\n",
                  kernel.name, place);
  }
  writeOpening(os, "cpu");
  os << formatv(
      "  (void) {0};\n  ptoas_host::launch({1}, {{pto::NPUArch::{2}, "
      "{3}, {4}, {5}}",
      stream, blocks, host.chip->library == Library::A5 ? "A5" : "A2A3",
      kernel.cubeCores, kernel.vectorCores, host.chip->hasDirectFifos ? 1 : 2);
  auto writeCall = [&](unsigned cores, const KernelFunction &function,
                       bool isInNamespace) {
    if (!cores) {
      os << ",\n      nullptr";
      return;
    }
    os << ",\n      [&] { ";
    if (isInNamespace)
      os << "ptoas_cube::"
         << (llvm::is_contained(host.globalFunctions, function.name)
                 ? StringRef(cubePrefix)
                 : "");
    else
      os << "::";
    os << function.name << '('
       << spellArguments(kernel, function, spellConverted) << "); }";
  };
  writeCall(kernel.cubeCores, kernel.functions.front(), includesTwice);
  writeCall(kernel.vectorCores, kernel.functions.back(), false);
  os << ");\n}\n";
}

void Entry::writeForDevice(raw_ostream &os) const {
  std::string launched = kernel.name.str();
  if (!kernel.isEntry) {
    launched.insert(0, "ptoas_entry_");
    os << "\nextern \"C\" __global__ AICORE void " << launched << '(';
    llvm::interleaveComma(kernel.parameters, os, [&](const auto &each) {
      bool isArray = isPointer(each.type);
      os << (isArray ? "__gm__ " : "") << spellElement(each.type)
         << (isArray ? "* " : " ") << each.name;
    });
    os << ") {\n";
    bool isPair = kernel.functions.size() > 1;
    for (auto [function, core] :
         llvm::zip(kernel.functions, std::array{Core::Cube, Core::Vector})) {
      if (isPair)
        os << "#if defined(" << enums::CoreMode[core].cpp << ")\n";
      os << "  ::" << function.name << '('
         << spellArguments(kernel, function,
                           [](const auto &each) { return each.name; })
         << ");\n"
         << (isPair ? "#endif\n" : "");
    }
    os << "}\n";
  }
  writeOpening(os, "npu");
  os << formatv(
      "  {0}<<<{1}, nullptr, {2}>>>({3});\n}\n", launched, blocks, stream,
      llvm::join(llvm::map_range(kernel.parameters, spellConverted), ", "));
}

/// A header's name has no escapes.
static bool canBeIncluded(StringRef path) {
  return !path.empty() && !path.contains("??") &&
         llvm::all_of(path, [](char c) {
           return llvm::isPrint(c) && c != '"' && c != '\\';
         });
}

/// The simulator defines the macros of both cores, under which one thread would
/// run the sections of both.
static void writeForOneCore(raw_ostream &os, Core core, StringRef inclusion) {
  for (Core each : {Core::Cube, Core::Vector})
    os << "#undef " << enums::CoreMode[each].cpp << '\n';
  os << "#define " << enums::CoreMode[core].cpp << '\n' << inclusion;
}

static void writeForSimulator(raw_ostream &os, const HostInterface &host,
                              StringRef inclusion) {
  // One program may include several host files.
  os << "#ifndef PTO_HAS_ptoas_host\n#define PTO_HAS_ptoas_host\n"
     << launcher << "#endif\n\n";
  if (host.usesBF16)
    os << "static_assert(!std::is_same_v<bfloat16_t, half>,\n"
          "    \"the simulator takes bf16 for f16, unless it is compiled as "
          "C++23 with std::bfloat16_t\");\n\n";
  bool hasCube = false, hasVector = false;
  for (const Kernel &kernel : host.kernels) {
    hasCube |= kernel.cubeCores > 0;
    hasVector |= kernel.vectorCores > 0;
  }
  os << "// No other library's symbol may stand in for a kernel of its name.\n"
        "#pragma GCC visibility push(hidden)\n";
  writeForOneCore(os, hasVector ? Core::Vector : Core::Cube, inclusion);
  if (hasCube && hasVector) {
    os << "namespace ptoas_cube {\n";
    for (StringRef name : host.globalFunctions)
      os << formatv("#define {0}(...) {1}{0}(__VA_ARGS__)\n", name, cubePrefix);
    writeForOneCore(os, Core::Cube, inclusion);
    for (StringRef name : host.globalFunctions)
      os << "#undef " << name << '\n';
    os << "} // namespace ptoas_cube\n";
  }
  os << "#pragma GCC visibility pop\n";
  for (const Kernel &kernel : host.kernels)
    Entry(host, kernel).writeForSimulator(os, hasCube && hasVector);
}

std::string pto::writeHostCpp(const HostInterface &host, StringRef code,
                              StringRef codePath) {
  std::string inclusion = canBeIncluded(codePath)
                              ? ("#include \"" + codePath + "\"\n").str()
                              : code.str(),
              text;
  llvm::raw_string_ostream os(text);
  os << "// " << spellOrigin(host)
     << "\n#include <cstdint>\n#include \"pto/pto-inst.hpp\"\n\n"
        "#if defined(__CPU_SIM)\n\n";
  writeForSimulator(os, host, inclusion);
  os << "\n#else // The device\n\n" << inclusion;
  for (const Kernel &kernel : host.kernels)
    Entry(host, kernel).writeForDevice(os);
  os << "\n#endif\n";
  return text;
}
