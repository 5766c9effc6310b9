//===- Kernel.cpp - Builds a kernel through the dialect's builders --------===//

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "pto/Dialect/ElementwiseOps.h"
#include "pto/Dialect/HandleOps.h"

using namespace mlir;

/// Adds two tiles in vec memory into a third in `place`.
OwningOpRef<ModuleOp> buildSum(MLIRContext &context,
                               pto::Memory place) { // NOLINT(*-linkage)
  context.loadDialect<pto::PTODialect, func::FuncDialect>();
  OpBuilder builder(&context);
  auto named = [&](StringRef name) {
    return NameLoc::get(builder.getStringAttr(name));
  };
  Location loc = builder.getUnknownLoc();
  OwningOpRef<ModuleOp> module = ModuleOp::create(loc);
  builder.setInsertionPointToStart(module->getBody());
  builder.setInsertionPointToStart(
      func::FuncOp::create(builder, loc, "sum", builder.getFunctionType({}, {}))
          .addEntryBlock());
  auto allocate = [&](StringRef name, pto::Memory memory) -> Value {
    auto type =
        pto::TileBufType::get(&context, {.memory = memory,
                                         .element = builder.getF32Type(),
                                         .rows = 8,
                                         .cols = 64,
                                         .validRows = 8,
                                         .validCols = 64});
    return pto::AllocTileOp::create(builder, named(name), type, Value(),
                                    Value(), Value());
  };
  Value left = allocate("left", pto::Memory::Vec);
  Value right = allocate("right", pto::Memory::Vec);
  pto::TAddOp::create(builder, loc, left, right, allocate("total", place));
  func::ReturnOp::create(builder, loc);
  return module;
}
