pto_library(PTODialect
  Attributes.cpp
  Dialect.cpp
  Directives.cpp
  Enums.cpp
  Fp4.cpp
  Handles.cpp
  Inliner.cpp
  Instruction.cpp
  Locations.cpp
  OpSupport.cpp
  Registration.cpp
  ScalarSpellings.cpp
  Scalars.cpp
  SyncInfo.cpp
  Syntax.cpp
  TileType.cpp
  Types.cpp
  UnknownOps.cpp
  ValueFlow.cpp
  ${PTO_FAMILY_SOURCES}
  LINKS PTOTarget MLIRArithDialect MLIRControlFlowDialect MLIREmitCDialect MLIRFuncDialect
        MLIRMathDialect MLIRSCFDialect MLIRTransformUtils MLIRViewLikeInterface)
add_subdirectory(Rules)

# Generated op classes are most of the build. They gain nothing from the
# precompiled header, which would stop ccache sharing them between checkouts.
set_source_files_properties(${PTO_FAMILY_SOURCES} PROPERTIES
  SKIP_PRECOMPILE_HEADERS ON COMPILE_OPTIONS -O1)
