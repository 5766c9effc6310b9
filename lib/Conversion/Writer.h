//===- Writer.h - Builds the EmitC body of one function ---------*- C++ -*-===//
//
// Statements go in at the insertion point. Expressions grow to the side until
// `define` names them. `finish` drops what nothing reads, then adds markers.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_CONVERSION_WRITER_H
#define PTO_CONVERSION_WRITER_H

#include "CppTypes.h"
#include "mlir/Dialect/EmitC/IR/EmitC.h"
#include "pto/Emit/Markers.h"
#include "pto/Naming/Hints.h"
#include "llvm/ADT/StringExtras.h"

namespace mlir::pto {

/// A variable is named after the value that it holds or serves.
struct Name {
  Name(Value source, StringRef suffix = {}) : source(source), suffix(suffix) {}
  Value source;
  StringRef suffix;
};

/// C++ text with `{}` for each value, for what EmitC has no op for.
struct Code {
  SmallString<64> text = {};
  SmallVector<Value, 6> values = {};

  Code &operator<<(StringRef more) { return text += more, *this; }
  Code &operator<<(int64_t number) { return *this << llvm::itostr(number); }
  Code &operator<<(Value value) {
    return values.push_back(value), *this << "{}";
  }
  Code &operator<<(const Code &more) {
    return values.append(more.values), *this << more.text.str();
  }
};

class Writer {
public:
  Writer(emitc::FuncOp function, bool markAllLines);

  OpBuilder builder;
  /// The location of the ops made from now on.
  Location loc;

  // Expressions.

  Value literal(Type type, StringRef text);
  /// A literal of an integer type, from its bits.
  Value integer(Type type, int64_t value);
  /// The number behind a result of `integer`.
  std::optional<int64_t> getInteger(Value value) const;

  template <typename Op, typename... Arguments>
  Value make(Type type, Arguments... arguments) {
    return Op::create(expressions, loc, type, arguments...)->getResult(0);
  }
  Value call(Type type, StringRef callee, ValueRange arguments);
  Value cast(Type type, Value value);
  bool isExpression(Value value) { return value.getParentBlock() == &pending; }

  // Statements.

  /// `type name = value;`
  Value define(Name name, const CppType &type, Value value);
  /// `type name = initialiser;`, or `type name;` if it is empty.
  Value declare(Name name, const CppType &type, const Code &initialiser = {});
  /// `type name = callee(arguments);`
  Value declareCall(Name name, const CppType &type, StringRef callee,
                    ArrayRef<Code> arguments);
  /// A variable that the caller declares, in a statement that it passes to
  /// `setDeclaration`.
  Value reserve(Type type);
  void setDeclaration(Value variable, Name name, Operation *statement);

  /// `callee<templateArguments>(arguments);`, unmarked. It is text only if an
  /// argument is an expression of variables.
  Operation *callStatement(StringRef callee, ArrayRef<Code> arguments,
                           ArrayRef<StringRef> templateArguments = {});
  Operation *statement(const Code &code, Mark::Kind kind = Mark::Statement);
  /// `head {`
  void open(Code head);
  /// A line as it stands, such as `#endif`.
  Operation *line(StringRef text);
  /// `statement` only serves `variable`, and goes if nothing reads that.
  void update(Value variable, Operation *statement);
  /// `variable` stands for `value` too. If it has only a number so far, it
  /// takes that value's name.
  void share(Value variable, Value value);
  /// The value after which `variable` is named; null if it is no variable.
  Value getSource(Value variable) const;
  /// The statement that declares `variable` has an effect of its own.
  void keep(Value variable);
  /// Records where a statement, or the head of a compound one, came from.
  void mark(Operation *statement, Mark::Kind kind, StringRef note = {});

  /// Code for one core alone lies between these. Aliases that only it needs
  /// follow `opening`.
  void beginGuard(Operation *opening);
  void endGuard(Operation *closing);

  /// Names the parameters, and completes the function.
  void finish(ValueRange parameters);

private:
  struct Guard {
    Operation *opening;
    llvm::SetVector<const CppType *> aliases = {};
  };
  struct Declaration {
    Value variable;
    Name name;
    /// Null once it is dropped.
    Operation *statement;
    const CppType *type;
    unsigned guard;
    bool kept = false;
    SmallVector<Operation *, 1> updates = {};
    /// The other values that it stands for.
    SmallVector<Value, 0> shared = {};

    /// Whether `op` names the variable only to declare or to change it.
    bool isServedBy(Operation *op) const {
      return op == statement || llvm::is_contained(updates, op);
    }
  };
  struct LineMark {
    Mark::Kind kind;
    StringRef note;
  };

  bool getOperands(ArrayRef<Code> arguments, SmallVectorImpl<Value> &operands);
  Operation *wrapExpression(Value root);
  void dropUnused();
  void declareAliases();
  void silenceUnused();

  emitc::FuncOp function;
  bool markAllLines;
  /// The type of literals that only a call's signature gives one.
  Type anyType;
  Block pending;
  OpBuilder expressions;

  DenseMap<std::pair<Type, StringRef>, Value> literals;
  DenseMap<std::pair<Type, int64_t>, Value> integerLiterals;
  DenseMap<Value, int64_t> integers;

  std::vector<Declaration> declarations;
  DenseMap<Value, unsigned> declarationIndices;
  /// The other values that each parameter stands for.
  DenseMap<Value, SmallVector<Value, 0>> sharedParameters;
  DenseMap<Operation *, LineMark> lineMarks;
  /// The first stands for the code outside any guard.
  SmallVector<Guard> guards;
  unsigned currentGuard = 0;
  /// The ops that open and close guards, and whether each opens one.
  DenseMap<Operation *, bool> guardEdges;
  unsigned reserved = 0;
};

} // namespace mlir::pto

#endif // PTO_CONVERSION_WRITER_H
