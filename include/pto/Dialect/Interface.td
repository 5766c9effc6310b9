//===- Interface.td - The one interface of pto ops ------------------------===//

#ifndef PTO_DIALECT_INTERFACE_TD
#define PTO_DIALECT_INTERFACE_TD

include "mlir/IR/Interfaces.td"

def SpecOpInterface : OpInterface<"SpecOpInterface"> {
  let cppNamespace = "::mlir::pto";
  let description = "Reaches the constant spec generated from an op's record.";
  let methods = [
    InterfaceMethod<"", "const ::mlir::pto::OpSpec &", "getSpec">,
    InterfaceMethod<"The values in one group of operands.", "::mlir::OperandRange",
                    "getODSOperands", (ins "unsigned":$index)>
  ];
}

#endif // PTO_DIALECT_INTERFACE_TD
