pto_tablegen(${MLIR_TBLGEN} Passes.td Passes.h.inc -gen-pass-decls)
add_custom_target(PTOGeneratedPasses DEPENDS ${GENERATED})
