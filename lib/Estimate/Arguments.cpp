//===- Arguments.cpp - Given and guessed values of inputs -----------------===//

#include "Arguments.h"

#include "pto/Dialect/Locations.h"
#include "pto/Dialect/Scalars.h"
#include "pto/Emit/SourceMap.h"
#include "pto/Naming/Identifiers.h"
#include "llvm/Support/Error.h"

using namespace mlir;
using namespace mlir::pto;
using namespace mlir::pto::estimate;

SmallVector<std::string, 4> estimate::getNames(const Input &input,
                                               const SourceMap *map) {
  SmallVector<std::string, 4> names;
  auto add = [&](const std::string &name) {
    if (!name.empty() && !llvm::is_contained(names, name))
      names.push_back(name);
  };
  if (map && !input.spelling.empty())
    for (const SourceMap::Identifier &identifier : map->identifiers)
      if (identifier.spelling == input.spelling &&
          identifier.function == input.function && names.empty())
        add(identifier.name);
  if (names.empty())
    add(makeIdentifier(input.hint));
  add(input.spelling);
  // A bare number is a position.
  if (StringRef bare = StringRef(input.spelling).substr(1);
      !bare.empty() && !llvm::isDigit(bare.front()))
    add(bare.str());
  if (input.position >= 0)
    add(std::to_string(input.position));
  return names;
}

/// The bits of `text` as a value of `type`.
static std::optional<int64_t> parse(StringRef text, Type type) {
  if (auto real = dyn_cast<FloatType>(type)) {
    APFloat value(real.getFloatSemantics());
    if (llvm::errorToBool(
            value.convertFromString(text, APFloat::rmNearestTiesToEven)
                .takeError()))
      return std::nullopt;
    return value.bitcastToAPInt().getSExtValue();
  }
  unsigned width = std::clamp(getIntegerWidth(type), 1U, 64U);
  if (width == 1 &&
      (text.equals_insensitive("true") || text.equals_insensitive("false")))
    return -int64_t(text.equals_insensitive("true"));
  bool isNegative = text.consume_front("-");
  if (!isNegative)
    text.consume_front("+");
  uint64_t size = 0;
  // A leading zero does not mean octal.
  if (text.getAsInteger(text.consume_front_insensitive("0x") ? 16 : 10, size) ||
      size >
          (isNegative ? llvm::maxUIntN(width) / 2 + 1 : llvm::maxUIntN(width)))
    return std::nullopt;
  return llvm::SignExtend64(isNegative ? -size : size, width);
}

static std::string getDefault(const Input &input, int64_t size) {
  if (input.type.isFloat() || input.type.isInteger(1))
    return "1";
  return std::to_string(
      input.isOffset
          ? 0
          : std::min(size, llvm::maxIntN(std::clamp(getIntegerWidth(input.type),
                                                    1U, 64U))));
}

LogicalResult Arguments::fill(Launch &launch) {
  launch.values = program.registers;
  launch.guesses.resize(program.registers.size());
  for (const Input &input : program.inputs) {
    if (!llvm::is_contained(kernel.functions, input.function) ||
        (!input.isNeeded && options.arguments.empty()))
      continue;
    SmallVector<std::string, 4> names = getNames(input, options.names);
    auto all = llvm::reverse(options.arguments);
    auto given = llvm::find_if(all, [&](const auto &argument) {
      return llvm::is_contained(names, argument.first);
    });
    if (given == all.end() && input.launched != Zero) {
      launch.copies.push_back({input.value, input.launched});
      continue;
    }
    std::string text = given == all.end()
                           ? getDefault(input, options.defaultSize)
                           : given->second;
    std::optional<int64_t> value = parse(StringRef(text).trim(), input.type);
    if (!value && given != all.end())
      return emitError(input.loc)
             << "expected --arg " << given->first << " to be a value of type "
             << input.type << ", found '" << text << "'";
    launch.values[input.value] = value.value_or(0);
    if (given != all.end() || !input.isNeeded)
      continue;
    Guesses bit = Guesses(1) << std::min<size_t>(phrases.size(), lastGuess);
    launch.guesses[input.value] = bit;
    std::string phrase = names.front() + " = " + text;
    if (input.position < 0) {
      launch.fromMemory |= bit;
      phrase += " each time that it is read (" + cite(input.loc) + ")";
    }
    phrases.push_back(phrase + "; set it with --arg " + names.front() +
                      "=VALUE");
  }
  return success();
}

std::vector<std::string> Arguments::describe(Guesses guesses) const {
  std::vector<std::string> found;
  for (auto [index, phrase] : llvm::enumerate(phrases))
    if (guesses >> std::min<size_t>(index, lastGuess) & 1 &&
        !llvm::is_contained(found, phrase))
      found.push_back(phrase);
  return found;
}
