cmake_minimum_required(VERSION 3.20)
project(Linked C CXX)

find_package(MLIR REQUIRED CONFIG)
find_package(PTOAS REQUIRED)
include_directories(SYSTEM ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS})

# The dialect alone, in a shared object.
add_library(kernel SHARED Kernel.cpp)
target_link_libraries(kernel PRIVATE PTOAS::PTODialect)

add_executable(translate Main.cpp)
target_link_libraries(translate PRIVATE PTOAS::PTODriver)
target_sources(translate PRIVATE $<TARGET_OBJECTS:kernel>)
