pto_library(PTODialect
  Attributes.cpp
  Dialect.cpp
  Directives.cpp
  Instruction.cpp
  Modes.cpp
  Syntax.cpp
  TileType.cpp
  Types.cpp
  UnknownOps.cpp
  ${PTO_FAMILY_SOURCES}
  LINKS PTOTarget MLIRArithDialect MLIRControlFlowDialect MLIRFuncDialect MLIRMathDialect
        MLIRSCFDialect MLIRViewLikeInterface)
add_subdirectory(Rules)
