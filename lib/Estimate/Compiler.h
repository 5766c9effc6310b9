//===- Compiler.h - Turns a module into a Program ---------------*- C++ -*-===//

#ifndef PTO_ESTIMATE_COMPILER_H
#define PTO_ESTIMATE_COMPILER_H

#include "Program.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::pto::estimate {

class Compiler {
public:
  Compiler(Program &program, ModuleOp module)
      : program(program), module(module), chip(program.chip), handles(chip) {}

  void run();

private:
  // CompileControl.cpp
  /// The first of the registers of `value`.
  Register get(Value value);
  Register allocate(unsigned count = 1);
  Register constant(int64_t value);
  /// Appends a step of the op at hand, and returns its index.
  unsigned emit(Step step);
  /// Makes the step `jump` lead to the next one that is appended.
  void land(unsigned jump) { program.steps[jump].index = program.steps.size(); }
  void assume(const Twine &text);
  /// Copies all the values at once.
  void assign(ValueRange targets, ValueRange sources);
  void compileFunction(func::FuncOp function, bool isCalled);
  void compileGuarded(Operation *owner, function_ref<void()> compileBody);
  void compileRegion(Region &region, ValueRange results);
  void compileOps(Block &block);
  void compileFor(scf::ForOp loop);
  void compileWhile(scf::WhileOp loop);
  void compileChoice(Operation *op);
  void compileCall(func::CallOp call);
  void compile(Operation *op);

  // CompileScalars.cpp
  /// How many registers a value of `type` takes.
  static unsigned countRegisters(Type type);
  Register compute(Step::Code code, Register a, Register b);
  void addInput(Value value, int position = -1);
  bool compileInteger(Operation *op);
  void compileScalar(Operation *op);
  /// These return whether they know the op.
  bool compileQuery(const Instruction &op);
  bool compileAggregate(const Instruction &op);

  // CompileCalls.cpp
  bool compileHandle(const Instruction &op);
  std::optional<Size> getSize(Value handle, bool byRows);
  void noteTouches(const Instruction &op);
  void compileWork(const Instruction &op);
  void compileLocalSync(const Instruction &op);
  void compileTransfer(const Instruction &op);
  void compileInstruction(const Instruction &op);

  Program &program;
  ModuleOp module;
  const Chip &chip;
  Handles handles;
  SymbolTableCollection symbols;
  DenseMap<Value, Register> registers;
  std::map<int64_t, Register> constants;
  /// The first step of each function, and the registers of its results.
  DenseMap<Operation *, unsigned> entries;
  DenseMap<Operation *, Register> resultsOf;
  /// The first flag of each pair of pipes.
  DenseMap<unsigned, unsigned> flags;
  /// By memory, and address or root.
  std::map<std::tuple<Memory, int64_t, const void *>, unsigned> buffers;
  SmallVector<Register> offsets, extents;

  /// The op at hand, and its site once it needs one.
  Operation *current = nullptr;
  DenseMap<Operation *, unsigned> sites;
  /// Those that the next step takes on.
  unsigned ticks = 0;
};

} // namespace mlir::pto::estimate

#endif // PTO_ESTIMATE_COMPILER_H
