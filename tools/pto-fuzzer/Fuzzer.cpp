//===- Fuzzer.cpp - A libFuzzer target for the whole translation ----------===//
//
// An input is plain .pto text, so that any kernel is a seed and ptoas can
// replay a finding. Its length chooses the options.
//
//===----------------------------------------------------------------------===//

#include "mlir/IR/MLIRContext.h"
#include "pto/Driver/Driver.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"

#include <random>

using namespace mlir;
using namespace mlir::pto;

static Options chooseOptions(StringRef text) {
  std::mt19937 random(text.size());
  auto oneIn = [&](unsigned count) { return random() % count == 0; };
  Options options;
  // The wrong level would stop nearly every input before the later stages.
  options.level = text.contains("addr =") != oneIn(16) ? 3 : 2;
  if (oneIn(4))
    options.chip = Chip::find(oneIn(4) ? "a3" : "a5");
  if (oneIn(4))
    options.eventIds = 1 + random() % numEventIds;
  options.inferLayouts = !oneIn(8);
  options.emitIR = oneIn(16);
  options.insertSync = !oneIn(4);
  options.barrierAllSync = oneIn(8);
  options.verifySync = oneIn(3);
  options.explainSync = oneIn(2);
  options.printMemoryPlan = oneIn(2);
  options.nameHints = !oneIn(4);
  options.provenance = !oneIn(4);
  options.lineDirectives = oneIn(4);
  options.sourceMap = oneIn(4);
  options.report = oneIn(4);
  options.host = options.python = oneIn(4);
  return options;
}

static void require(bool holds, const char *promise) {
  if (!holds)
    llvm::reportFatalInternalError(promise);
}

extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  std::string text(data, size), messages;
  llvm::raw_string_ostream diagnostics(messages);
  MLIRContext context(MLIRContext::Threading::DISABLED);
  Options options = chooseOptions(text);
  Outputs outputs;
  bool translated = succeeded(
      translate({text, "fuzz.pto"}, context, options, outputs, diagnostics));

  const llvm::UTF8 *start = StringRef(messages).bytes_begin();
  require(llvm::isLegalUTF8String(&start, start + messages.size()),
          "diagnostics must be UTF-8");
  require(translated || StringRef(messages).contains(": error: "),
          "a failure must give an error");
  if (translated) {
    require(!outputs.code.empty(), "a success must give code");
    require(llvm::isASCII(outputs.code), "the code must be ASCII");
    require(options.emitIR || !StringRef(outputs.code).contains("/* PTOAS_"),
            "no marker may survive");
  }
  return 0;
}

extern "C" size_t LLVMFuzzerMutate(char *data, size_t size, size_t maxSize);

/// Splits `text` into lines, or else into numbers, words and single characters.
static SmallVector<StringRef> split(StringRef text, bool byLine) {
  auto isInWord = [](char c) {
    return llvm::isAlnum(c) || StringRef("%@._").contains(c);
  };
  SmallVector<StringRef> pieces;
  while (!text.empty()) {
    size_t length = 0;
    if (byLine)
      length = text.find('\n') + 1;
    else if (llvm::isDigit(text[0]))
      length = text.take_while(llvm::isDigit).size();
    else if (text[0] != 'x') // As in `16x16xf32`.
      length = text.take_while(isInWord).size();
    pieces.push_back(text.take_front(std::max<size_t>(length, 1)));
    text = text.drop_front(pieces.back().size());
  }
  return pieces;
}

/// Changed bytes rarely get past the parser. So most mutations move whole
/// lines, or change a word, here or everywhere, into another of its kind.
extern "C" size_t LLVMFuzzerCustomMutator(char *data, size_t size,
                                          size_t maxSize, unsigned seed) {
  static constexpr llvm::StringLiteral edges[] = {"0",
                                                  "1",
                                                  "2",
                                                  "3",
                                                  "7",
                                                  "16",
                                                  "255",
                                                  "4096",
                                                  "65536",
                                                  "2147483647",
                                                  "4294967296",
                                                  "4611686018427387904",
                                                  "9223372036854775807",
                                                  "-1",
                                                  "-9223372036854775808"};
  std::mt19937 random(seed);
  unsigned way = random() % 8;
  if (way == 0 || size == 0)
    return LLVMFuzzerMutate(data, size, maxSize);

  bool byLine = way <= 3;
  SmallVector<StringRef> pieces = split({data, size}, byLine);
  auto pick = [&]() -> StringRef & { return pieces[random() % pieces.size()]; };
  auto pickWord = [&](auto isWanted) -> StringRef & {
    for (unsigned tries = 0; tries < 1000; ++tries)
      if (StringRef &piece = pick(); isWanted(piece))
        return piece;
    return pick();
  };
  if (way == 1) {
    pick() = "";
  } else if (way == 2) {
    std::swap(pick(), pick());
  } else if (way == 3) {
    StringRef line = pick();
    pieces.insert(&pick(), line);
  } else {
    StringRef &word = pickWord([](StringRef piece) {
      return piece.size() > 1 || llvm::isDigit(piece[0]);
    });
    StringRef old = word;
    StringRef other = llvm::all_of(old, llvm::isDigit)
                          ? StringRef(edges[random() % std::size(edges)])
                          : pickWord([&](StringRef piece) {
                              return piece != old && piece[0] == old[0];
                            });
    word = other;
    if (way >= 6)
      llvm::replace(pieces, old, other);
  }
  std::string mutant = llvm::join(pieces, "");
  return mutant.copy(data, maxSize);
}
