//===- Lowering.h - Lowers one function to EmitC ----------------*- C++ -*-===//
//
// One walk in program order builds a new function beside the old. MLIR's own
// conversions are not used: they treat `index` as unsigned and assign
// loop-carried values one after another.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_CONVERSION_LOWERING_H
#define PTO_CONVERSION_LOWERING_H

#include "Writer.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Dominance.h"
#include "pto/Analysis/Ranges.h"
#include "pto/Conversion/Conversion.h"
#include "pto/Dialect/Handles.h"
#include "pto/Dialect/Scalars.h"
#include "llvm/ADT/ScopedHashTable.h"

namespace mlir::pto {

/// What the functions of a module share.
struct ModuleState {
  ModuleState(ModuleOp module, bool markAllLines);

  const Chip &chip;
  bool markAllLines;
  CppTypes types;
  Handles handles{chip};
  /// The result type of each function that has results.
  DenseMap<StringAttr, const CppType *> resultTypes;
  DenseMap<StringAttr, func::FuncOp> functions;
  /// The functions of pto-isa that its simulator needs overloads of.
  llvm::StringSet<> overloads;

  /// The C++ type that holds `value` whichever source it comes from; null,
  /// after an error, if there is none.
  const CppType *getType(Value value);
  const CppType *getType(Type type, Layout layout, Location loc);
  const CppType *getParameterType(func::FuncOp function, unsigned index);
};

/// A 64-bit integer: `constant`, unless `variable` is set.
struct Extent {
  int64_t constant = 0;
  Value variable = {};
};

/// The one representation of a view. Its first element is at `pointer` plus
/// `offset` plus the products in `terms`. Without a `pointer`, that and any
/// dynamic extents must be read from `object`.
struct View {
  Type element;
  Layout layout;
  SmallVector<Extent, 2> shape = {}, strides = {};
  Value pointer = {};
  int64_t offset = 0;
  SmallVector<std::array<Extent, 2>, 2> terms = {};
  /// Its GlobalTensor, if it has one, and the type of that.
  Value object = {};
  const CppType *type = nullptr;
};

class Lowering {
public:
  Lowering(ModuleState &module, func::FuncOp source, emitc::FuncOp target);

  LogicalResult run();

  ModuleState &module;
  Writer writer;
  Ranges ranges;

  /// The variable or literal for a value of the source.
  Value get(Value from);
  const CppType &getTypeOf(Value from);
  /// Makes `value`, a variable, literal or expression, stand for `from`.
  void set(Value from, Value value);
  /// Makes an existing variable stand for `from`.
  void bind(Value from, Value variable, const CppType &type);
  Value integer(int64_t value) {
    return writer.integer(writer.builder.getI64Type(), value);
  }

  // Tiles.cpp
  /// The object that an adaptation puts on the bytes of an operand, and its
  /// type.
  std::pair<Value, const CppType *> makeAlias(const Instruction &op,
                                              unsigned index);

  // Views.cpp
  /// A GlobalTensor of `type`, which may have more dynamic extents than the
  /// view.
  Value getObject(Value view, const CppType &type);
  Value getPointer(Value pointerOrView);
  /// A view of 4-bit floats as pto-isa takes it: its extents and strides count
  /// single values, and its pointer steps in pairs.
  View countSingly(Value view, Fp4Unit unit);

private:
  // Lowering.cpp
  LogicalResult lower(Operation *op);
  LogicalResult lowerComment(emitc::VerbatimOp op);
  LogicalResult lowerOps(Block &block);

  // Functions.cpp
  LogicalResult lowerGuarded(Operation *owner, Core core,
                             function_ref<LogicalResult()> lowerBody);
  LogicalResult lowerCall(func::CallOp call);
  LogicalResult lowerReturn(func::ReturnOp op);

  // ControlFlow.cpp
  LogicalResult lowerControlFlow(Operation *op);
  LogicalResult lowerFor(scf::ForOp loop);
  LogicalResult lowerWhile(scf::WhileOp loop);
  LogicalResult lowerAlternatives(Operation *op);
  LogicalResult lowerBlocks(Region &region);
  LogicalResult lowerTree(Block *block, DominanceInfo &dominance);
  LogicalResult lowerTerminator(Operation *op);
  LogicalResult jump(Operation *branch, unsigned successor);
  LogicalResult lowerSelect(Operation *op);
  LogicalResult lowerFork(Operation *op);
  LogicalResult lowerYielding(Block &block, ValueRange targets);
  /// Declares a variable for each of `targets`, from `initial` if given.
  LogicalResult declareAll(ValueRange targets, ValueRange initial = {});
  /// Changes all the variables of `targets` at once.
  LogicalResult assignAll(ValueRange targets, ValueRange sources,
                          Operation *op);
  /// `from` as a value of `type`; null, after an error at `op`, if that would
  /// change its meaning.
  Value getAs(Value from, const CppType &type, Operation *op);
  /// Likewise, for a value that is copied into `target`.
  Value getMerged(Value from, Value target, const CppType &type, Operation *op);
  std::string getLabel(const void *place, StringRef stem);

  // Tiles.cpp, Views.cpp and Fifos.cpp: these return nothing for other ops.
  std::optional<LogicalResult> lowerTileOp(Operation *op);
  std::optional<LogicalResult> lowerViewOp(Operation *op);
  std::optional<LogicalResult> lowerFifoOp(Operation *op);
  Value declareTile(Name name, TileBufType tile,
                    const std::array<Code, 2> &valid);
  Value makeTile(Value result, const std::array<Code, 2> &valid);
  /// Makes the object for an allocation or a window, and calls `placeIt`,
  /// unless an equal one can serve.
  void makeOrShareTile(Value result, function_ref<void(Value)> placeIt);
  std::array<Code, 2> spellValidShape(const std::array<ValidExtent, 2> &valid);
  Code readValidExtent(Value tile, bool ofRows);
  void place(Value object, Value base, ArrayRef<Derivation::Term> terms = {});
  LogicalResult lowerReshape(Value from, Value result);
  Extent getExtent(Value from);
  Value getValue(Extent extent);
  Value multiply(Extent a, Extent b);
  Extent multiply(Extent a, Extent b, Name name);
  Value buildOffset(const View &view);
  Value buildPointer(const View &view);
  void buildObject(View &view, Name name, const CppType *type = nullptr);
  View readView(Value from);

  // Calls.cpp
  LogicalResult lowerByRecord(const Instruction &op);

  func::FuncOp source;
  emitc::FuncOp target;
  DenseMap<Value, Value> values;
  DenseMap<Value, const CppType *> objectTypes;
  DenseMap<Value, View> views;
  DenseMap<const void *, unsigned> labels;
  /// The variables in scope that never change: products by their factors, and
  /// tiles by their type, address and valid shape.
  using Reusable =
      llvm::ScopedHashTable<std::tuple<Type, Value, Value, Value>, Value>;
  Reusable reusable;
  /// False at a terminator, which comes after its block's scope has closed.
  bool isScopeOpen = false;
  std::optional<Core> guard;
  /// The operand of the final `emitc.return`.
  Value returned;
};

/// A comment line for each warning about `op`; empty if there are none.
std::string getWarningComments(Operation *op);

/// Lowers an arith or math op, or a cast between signed and unsigned.
LogicalResult lowerScalarOp(Lowering &lowering, Operation *op);

/// The literal for a scalar constant.
Value makeLiteral(Lowering &lowering, TypedAttr constant);

/// Adds one of the helper functions in Helpers.cpp to the prelude, and returns
/// its name.
StringRef useHelper(CppTypes &types, StringRef name);

/// The overloads in Simulator.cpp of the functions `names`, with what they use.
std::string spellOverloads(const llvm::StringSet<> &names);

} // namespace mlir::pto

#endif // PTO_CONVERSION_LOWERING_H
