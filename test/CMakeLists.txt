find_program(LIT NAMES lit llvm-lit HINTS ${LLVM_TOOLS_BINARY_DIR})
configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)

add_custom_target(check
  COMMAND ${LIT} --succinct --verbose ${CMAKE_CURRENT_BINARY_DIR}
  DEPENDS ptoas pto-opt pto-lsp-server
  USES_TERMINAL)
if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  add_dependencies(check pto-fuzzer)
endif()
