//===- Registration.cpp - The dialects that PTO IR uses -------------------===//

#include "pto/Dialect/Registration.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/EmitC/IR/EmitC.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "pto/Dialect/Dialect.h"

using namespace mlir;

void pto::registerDialects(DialectRegistry &registry) {
  registry.insert<PTODialect, arith::ArithDialect, cf::ControlFlowDialect,
                  emitc::EmitCDialect, func::FuncDialect, math::MathDialect,
                  scf::SCFDialect>();
}
