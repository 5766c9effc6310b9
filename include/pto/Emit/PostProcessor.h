//===- PostProcessor.h - Turns marked C++ into the final text ---*- C++ -*-===//
//
// It changes names, comments and blank space, and never meaning. It also writes
// `T x = T(a);`, which is all that EmitC can say, as `T x(a);`.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_EMIT_POSTPROCESSOR_H
#define PTO_EMIT_POSTPROCESSOR_H

#include "pto/Emit/Markers.h"
#include "pto/Emit/SourceMap.h"
#include "pto/Emit/SourceTexts.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/Support/xxhash.h"

namespace mlir::pto {

struct NamingOptions {
  bool nameHints = true;
  bool provenance = true;
  bool lineDirectives = false;
  /// Receives each line and name, if given.
  SourceMap *map = nullptr;
  /// Whether each front-end line is quoted above its statements.
  bool sourceComments = false;
  /// Whether warnings and notes keep PyPTO's `_inlineN` without `provenance`.
  bool keepsInlineNumbers = false;
};

class PostProcessor {
public:
  /// No variable is named like one of `functions`.
  PostProcessor(const DenseSet<StringRef> &functions,
                const NamingOptions &options, std::string &output)
      : functions(functions), options(options), output(output) {}

  /// Appends the unindented C++ of one function, or of declarations if
  /// `function` is empty. `marks` are those of its markers, in order. Takes
  /// time linear in its length.
  void append(StringRef function, StringRef code, ArrayRef<Mark> marks);

private:
  /// Short names hash faster so than by LLVM's default.
  struct NameInfo : DenseMapInfo<StringRef> {
    static unsigned getHashValue(StringRef name) {
      return llvm::xxh3_64bits(name);
    }
  };
  using Names = DenseSet<StringRef, NameInfo>;

  /// A line of code, and the marker that follows it.
  struct Line {
    StringRef text;
    const Mark *mark = nullptr;
  };
  struct Variable {
    const Mark *mark;
    unsigned lineIndex;
    std::string name = {};
  };

  struct Use {
    StringRef token;
    unsigned variable;
  };

  /// A value's spelling, line and column, and its variable.
  using Definition = std::tuple<StringRef, unsigned, unsigned, unsigned>;

  void readLines(StringRef code, ArrayRef<Mark> marks);
  void findUses();
  void chooseNames();
  /// Takes the line's own uses off the front of `ahead`.
  void writeLine(const Line &line, ArrayRef<Use> &ahead);
  const Variable *findVariable(StringRef spelling, unsigned line,
                               unsigned column);
  /// `note` with the names of variables for the `%x@line:column` that open it.
  std::string nameSubjects(StringRef note);
  void writeComment(const Mark &mark, StringRef opening);
  void writeSourceLine(Location loc);
  void writeLineDirective(Location loc);
  void indent();
  /// A warning or a note, which may quote names.
  std::string makeStable(StringRef comment) const;
  void endLine();

  const DenseSet<StringRef> &functions;
  const NamingOptions &options;
  std::string &output;
  unsigned linesWritten = 0;
  unsigned depth = 0;
  /// Where a compiler would place the next line.
  std::pair<StringRef, unsigned> presumed;
  SourceTexts sources;
  /// The front-end line that was quoted last.
  std::pair<StringAttr, unsigned> quoted;

  // Of the present function:
  std::vector<Line> lines;
  std::vector<Variable> variables;
  DenseMap<uint64_t, unsigned> variablesByToken;
  /// Sorted; empty until a note needs them.
  std::vector<Definition> definitions;
  std::vector<Use> uses;
  /// Its other identifiers.
  Names inCode{64};
};

} // namespace mlir::pto

#endif // PTO_EMIT_POSTPROCESSOR_H
