//===- CompileScalars.cpp - Arithmetic, inputs, arrays and structs --------===//

#include "Compiler.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/IRMapping.h"
#include "pto/Dialect/Attributes.h"
#include "pto/Dialect/ScalarOps.h"
#include "pto/Dialect/Scalars.h"
#include "pto/Naming/Hints.h"

using namespace mlir;
using namespace mlir::pto;
using namespace mlir::pto::estimate;

/// A larger array is not followed, and its elements count as inputs.
static constexpr int64_t maxElements = 4096;

unsigned Compiler::countRegisters(Type type) {
  if (isa<TileBufType>(type))
    return 2;
  if (auto array = dyn_cast<LocalArrayType>(type)) {
    double count = 1;
    for (int64_t extent : array.getShape())
      count *= double(extent);
    return count <= maxElements ? unsigned(count) : 0;
  }
  if (auto array = dyn_cast<EventIdArrayType>(type))
    return array.getSize() <= maxElements ? array.getSize() : 0;
  if (auto aggregate = dyn_cast<StructType>(type))
    return llvm::sum_of(llvm::map_range(aggregate.getFields(), countRegisters));
  return type.isIntOrIndexOrFloat();
}

Register Compiler::compute(Step::Code code, Register a, Register b) {
  Register result = allocate();
  emit({.code = code, .result = result, .a = a, .b = b});
  return result;
}

void Compiler::addInput(Value value, int position) {
  if (auto tile = dyn_cast<TileBufType>(value.getType())) {
    Register first = get(value);
    program.registers[first] =
        tile->validRows < 0 ? tile->rows : tile->validRows;
    program.registers[first + 1] =
        tile->validCols < 0 ? tile->cols : tile->validCols;
    if (tile->validRows < 0 || tile->validCols < 0)
      assume("a tile that comes from outside has the largest valid shape that "
             "its type allows");
  }
  if (!value.getType().isIntOrIndexOrFloat())
    return;
  // PyPTO passes what the chip's own queries would tell.
  StringRef spelling = getSpelling(value);
  Register launched = llvm::StringSwitch<Register>(spelling)
                          .Case("%__pypto_spmd_block_idx", BlockIndex)
                          .Case("%__pypto_spmd_block_num", BlockCount)
                          .Case("%__pypto_spmd_subblock_idx", SubBlockIndex)
                          .Default(Register(Zero));
  program.inputs.push_back(
      {get(value), value.getType(), value.getLoc(),
       value.getParentRegion()->getParentOfType<func::FuncOp>().getName().str(),
       spelling.str(), getNameHint(value), position, launched});
}

bool Compiler::compileInteger(Operation *op) {
  using namespace arith;
  auto isHeld = [](Type type) {
    return type.isIntOrIndex() && getIntegerWidth(type) - 1 < 64;
  };
  if (op->getNumResults() != 1 || !isHeld(op->getResult(0).getType()) ||
      !llvm::all_of(op->getOperandTypes(), isHeld))
    return false;
  Value right = op->getOperands().back();
  Step step = {.code = Step::Nothing,
               .width = uint8_t(getIntegerWidth(op->getResult(0).getType())),
               .isUnsigned = isa<DivUIOp, RemUIOp, MinUIOp, MaxUIOp>(op),
               .result = get(op->getResult(0)),
               .a = get(op->getOperand(0)),
               .b = get(right),
               .index = getIntegerWidth(right.getType())};
  step.code =
      llvm::TypeSwitch<Operation *, Step::Code>(op)
          .Case<IndexCastOp, ExtSIOp, TruncIOp, UnrealizedConversionCastOp>(
              [](auto) { return Step::Move; })
          .Case<IndexCastUIOp, ExtUIOp>([](auto) { return Step::ZeroExtend; })
          .Case([](AddIOp) { return Step::Add; })
          .Case<SubIOp, NegIOp>([](auto) { return Step::Subtract; })
          .Case([](MulIOp) { return Step::Multiply; })
          .Case<DivSIOp, DivUIOp>([](auto) { return Step::Divide; })
          .Case<RemSIOp, RemUIOp>([](auto) { return Step::Remainder; })
          .Case<FloorDivSIOp, CeilDivSIOp>(
              [](auto) { return Step::FloorDivide; })
          .Case<MinSIOp, MinUIOp>([](auto) { return Step::Min; })
          .Case<MaxSIOp, MaxUIOp>([](auto) { return Step::Max; })
          .Case([](AndIOp) { return Step::And; })
          .Case([](OrIOp) { return Step::Or; })
          .Case([](XOrIOp) { return Step::Xor; })
          .Default(Step::Nothing);
  // With constants, these stay linear.
  int64_t amount = getConstant(right).value_or(-1);
  if (isa<AndIOp>(op) && amount > 0 && amount < INT64_MAX &&
      llvm::isMask_64(amount)) {
    std::tie(step.code, step.b) =
        std::pair(Step::FloorRemainder, constant(amount + 1));
  } else if (isa<ShLIOp, ShRSIOp, ShRUIOp>(op) && amount >= 0 &&
             amount + 1 < step.width) {
    step.code = isa<ShLIOp>(op)    ? Step::Multiply
                : isa<ShRSIOp>(op) ? Step::FloorDivide
                                   : Step::Divide;
    step.isUnsigned = isa<ShRUIOp>(op);
    step.b = constant(int64_t(1) << amount);
  } else if (isa<MulIOp>(op)) {
    // The factor that changes less often goes second.
    Value left = op->getOperand(0);
    if (getConstant(left) ||
        (!getConstant(right) &&
         left.getParentRegion()->isProperAncestor(right.getParentRegion())))
      std::swap(step.a, step.b);
  } else if (isa<NegIOp>(op)) {
    step.a = Zero;
  } else if (isa<CeilDivSIOp>(op)) {
    Register negated = compute(Step::Subtract, Zero, step.a);
    step.b = compute(Step::FloorDivide, negated, step.b);
    std::tie(step.code, step.a) = std::pair(Step::Subtract, Zero);
  } else if (auto comparison = dyn_cast<CmpIOp>(op)) {
    using enum CmpIPredicate;
    CmpIPredicate predicate = comparison.getPredicate();
    step.code = predicate <= ne ? Step::Equal : Step::Less;
    step.isUnsigned = predicate >= ult;
    if (llvm::is_contained({sgt, sle, ugt, ule}, predicate))
      std::swap(step.a, step.b);
    if (llvm::is_contained({ne, sge, sle, uge, ule}, predicate)) {
      Register result = std::exchange(step.result, allocate());
      emit(step);
      step = {.code = Step::Xor,
              .result = result,
              .a = step.result,
              .b = constant(-1)};
    }
  }
  if (step.code != Step::Nothing)
    emit(step);
  return step.code != Step::Nothing;
}

void Compiler::compileScalar(Operation *op) {
  ++ticks;
  Value result = op->getResult(0);
  if (auto select = dyn_cast<arith::SelectOp>(op)) {
    for (unsigned at = 0; at < countRegisters(result.getType()); ++at)
      emit({.code = Step::Select,
            .result = get(result) + at,
            .a = get(select.getTrueValue()) + at,
            .b = get(select.getFalseValue()) + at,
            .index = get(select.getCondition())});
    return;
  }
  if (compileInteger(op))
    return;
  if (!isScalarOp(op) || op->getNumResults() != 1) {
    for (Value each : op->getResults())
      addInput(each);
    return;
  }
  IRMapping mapping;
  SmallVector<Register, 3> operands;
  for (Value operand : op->getOperands()) {
    mapping.map(operand,
                program.copies.addArgument(operand.getType(), op->getLoc()));
    operands.push_back(get(operand));
  }
  emit({.code = Step::Fold,
        .result = get(result),
        .index = unsigned(program.folds.size())});
  program.copies.push_back(op->clone(mapping));
  program.folds.push_back({&program.copies.back(), std::move(operands)});
}

bool Compiler::compileQuery(const Instruction &op) {
  Register fixed = llvm::TypeSwitch<Operation *, Register>(op.getOperation())
                       .Case([](GetBlockIdxOp) { return BlockIndex; })
                       .Case([](GetBlockNumOp) { return BlockCount; })
                       .Case([](GetSubBlockIdxOp) { return SubBlockIndex; })
                       .Case([](GetSubBlockNumOp) { return SubBlockCount; })
                       .Default(Register(Zero));
  if (fixed != Zero)
    emit({.code = Step::Move, .result = get(op->getResult(0)), .a = fixed});
  return fixed != Zero;
}

bool Compiler::compileAggregate(const Instruction &op) {
  auto isFollowed = [](Type type) {
    return isa<LocalArrayType, EventIdArrayType, StructType>(type) &&
           countRegisters(type);
  };
  if (op->getNumResults() && isFollowed(op->getResult(0).getType())) {
    for (unsigned at = 0; at < countRegisters(op->getResult(0).getType()); ++at)
      emit({.code = Step::Move, .result = get(op->getResult(0)) + at});
    return true;
  }
  if (!op->getNumOperands() || !isFollowed(op->getOperand(0).getType()))
    return false;
  Value object = op->getOperand(0);
  Type type = object.getType();
  Register place = Zero;
  if (isa<StructType>(type)) {
    int64_t offset = 0;
    for (int64_t field :
         cast<DenseI64ArrayAttr>(op.attr("path").get()).asArrayRef()) {
      ArrayRef<Type> fields = cast<StructType>(type).getFields();
      offset += llvm::sum_of(
          llvm::map_range(fields.take_front(field), countRegisters));
      type = fields[field];
    }
    place = constant(offset);
  } else {
    auto array = dyn_cast<LocalArrayType>(type);
    for (auto [dim, index] : llvm::enumerate(op.operand(1U).values()))
      place = compute(Step::Add,
                      compute(Step::Multiply, place,
                              constant(array ? array.getShape()[dim] : 0)),
                      get(index));
  }
  unsigned count = countRegisters(object.getType());
  if (op->getNumResults())
    emit({.code = Step::Load,
          .result = get(op->getResult(0)),
          .a = get(object),
          .b = place,
          .index = count});
  else
    emit({.code = Step::Store,
          .result = get(object),
          .a = get(op->getOperands().back()),
          .b = place,
          .index = count});
  return true;
}
