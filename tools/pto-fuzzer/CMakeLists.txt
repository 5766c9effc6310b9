# Without PTOAS_FUZZ it can only replay inputs, which is what the tests ask of it.
add_executable(pto-fuzzer EXCLUDE_FROM_ALL Fuzzer.cpp)
target_precompile_headers(pto-fuzzer REUSE_FROM PTOPrecompiled)
target_link_libraries(pto-fuzzer PRIVATE PTODriver)
target_link_options(pto-fuzzer PRIVATE -fsanitize=fuzzer)
