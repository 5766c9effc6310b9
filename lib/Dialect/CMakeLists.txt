pto_library(PTODialect
  Attributes.cpp
  Dialect.cpp
  Directives.cpp
  Instruction.cpp
  Modes.cpp
  ScalarSpellings.cpp
  Syntax.cpp
  TileType.cpp
  Types.cpp
  UnknownOps.cpp
  ${PTO_FAMILY_SOURCES}
  LINKS PTOTarget MLIRArithDialect MLIRControlFlowDialect MLIRFuncDialect MLIRMathDialect
        MLIRSCFDialect MLIRViewLikeInterface)
add_subdirectory(Rules)

# Generated op classes are most of the build. They gain nothing from the
# precompiled header, which would stop ccache sharing them between checkouts.
set_source_files_properties(${PTO_FAMILY_SOURCES} PROPERTIES
  SKIP_PRECOMPILE_HEADERS ON COMPILE_OPTIONS -O1)
