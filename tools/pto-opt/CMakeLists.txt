add_executable(pto-opt Main.cpp)
target_link_libraries(pto-opt PRIVATE PTODriver MLIROptLib MLIRTransforms LLVMRemarks)
