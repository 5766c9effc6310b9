add_executable(pto-tblgen Main.cpp Modes.cpp Rules.cpp Specs.cpp)
target_link_libraries(pto-tblgen PRIVATE LLVMTableGen)
