//===- OpSupport.h - What the generated op classes call ---------*- C++ -*-===//
//
// An op class forwards to these with its spec, so that it is quick to compile.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_DIALECT_OPSUPPORT_H
#define PTO_DIALECT_OPSUPPORT_H

#include "pto/Dialect/Dialect.h"

namespace mlir::pto {

/// The address and the valid shape of a handle, apart from the bytes that it
/// names.
struct HandleResource : SideEffects::Resource::Base<HandleResource> {
  StringRef getName() final { return "<Handle>"; }
};

/// Null values and attributes are left out.
void buildBySpec(OperationState &state, const OpSpec &spec, TypeRange results,
                 ArrayRef<ArrayRef<Value>> operands, ArrayRef<Attribute> attrs);

/// Reports the rules that `op` breaks, and leaves warnings to `checkOps`.
LogicalResult verifyBySpec(Operation *op);

void getEffectsBySpec(Operation *op,
                      SmallVectorImpl<MemoryEffects::EffectInstance> &effects);

/// Brings the properties of an op in generic form to the names and the number
/// of operand groups in `spec`, and reports those that it lacks. Null after an
/// error.
Attribute adaptProperties(Attribute properties, const OpSpec &spec,
                          function_ref<InFlightDiagnostic()> emitError);

/// How the dialect registers an op. MLIR would drop an unknown property without
/// a word.
template <typename Op>
struct CheckedOp : Op {
  using Op::Op;
  static TypeID resolveTypeID() { return TypeID::get<Op>(); }

  template <typename Properties>
  static LogicalResult
  setPropertiesFromAttr(Properties &properties, Attribute attr,
                        function_ref<InFlightDiagnostic()> emitError) {
    attr = adaptProperties(attr, Op::getSpec(), emitError);
    return attr ? Op::setPropertiesFromAttr(properties, attr, emitError)
                : failure();
  }
};

} // namespace mlir::pto

#endif // PTO_DIALECT_OPSUPPORT_H
