add_executable(pto-tblgen Enums.cpp Examples.cpp Main.cpp Reference.cpp Rules.cpp Specs.cpp)
target_link_libraries(pto-tblgen PRIVATE LLVMTableGen)

list(TRANSFORM MLIR_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE includes)
add_custom_target(op-reference
  COMMAND pto-tblgen -gen-reference ${includes} -Iinclude include/pto/Dialect/AllOps.td -o docs/ops.md
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
