# Functions that declare this project's generated files and libraries.

include_directories(${PROJECT_SOURCE_DIR}/include)
include_directories(SYSTEM ${PROJECT_BINARY_DIR}/include)

find_program(MLIR_TBLGEN mlir-tblgen HINTS ${LLVM_TOOLS_BINARY_DIR} REQUIRED)

# pto_tablegen(<tool> <input> <output> <option>...)
# Appends <output> to GENERATED. An unchanged output keeps its time stamp.
function(pto_tablegen tool input output)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${output})
  list(TRANSFORM MLIR_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE includes)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${tool} ${ARGN} ${includes} -I${PROJECT_SOURCE_DIR}/include
            ${CMAKE_CURRENT_SOURCE_DIR}/${input} --write-if-changed -o ${output} -d ${output}.d
    DEPENDS ${tool} ${input}
    DEPFILE ${output}.d)
  set(GENERATED ${GENERATED} ${output} PARENT_SCOPE)
endfunction()

# The precompiled header holds only LLVM and MLIR, so no edit here rebuilds it.
file(CONFIGURE OUTPUT Precompiled.cpp CONTENT "")
add_library(PTOPrecompiled OBJECT ${PROJECT_BINARY_DIR}/Precompiled.cpp)
target_precompile_headers(PTOPrecompiled PRIVATE
  <llvm/ADT/TypeSwitch.h>
  <mlir/Dialect/Arith/IR/Arith.h>
  <mlir/Dialect/ControlFlow/IR/ControlFlowOps.h>
  <mlir/Dialect/Func/IR/FuncOps.h>
  <mlir/Dialect/SCF/IR/SCF.h>
  <mlir/IR/DialectImplementation.h>
  <mlir/Interfaces/ViewLikeInterface.h>)

# pto_library(<name> <source>... LINKS <library>...)
function(pto_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" LINKS)
  add_library(${name} STATIC ${arg_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PUBLIC ${arg_LINKS})
  target_precompile_headers(${name} REUSE_FROM PTOPrecompiled)
  add_dependencies(${name} PTOGenerated)
  target_compile_features(${name} INTERFACE cxx_std_20)
  install(TARGETS ${name} EXPORT PTOASLibraries COMPONENT dev
    ARCHIVE DESTINATION lib COMPONENT dev INCLUDES DESTINATION include)
endfunction()
