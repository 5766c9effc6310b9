add_executable(pto-tblgen Main.cpp Modes.cpp Specs.cpp)
target_link_libraries(pto-tblgen PRIVATE LLVMTableGen)
