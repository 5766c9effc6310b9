# Builds that find faults, and the static linking that they rule out.

option(PTOAS_SANITIZE "Build with ASan, UBSan and assertions" OFF)
option(PTOAS_FUZZ "Record coverage, which guides pto-fuzzer (needs Clang)" OFF)

if(PTOAS_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
  add_link_options(-fsanitize=fuzzer-no-link)
endif()

if(PTOAS_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all
                      -O1 -g1 -fno-omit-frame-pointer -UNDEBUG -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
  add_library(PTOSanitizerOptions OBJECT ${PROJECT_SOURCE_DIR}/cmake/SanitizerOptions.cpp)
  link_libraries($<BUILD_INTERFACE:PTOSanitizerOptions>)
endif()

# Link options of the programs that are installed.
if(NOT PTOAS_SANITIZE AND NOT PTOAS_FUZZ)
  set(PTO_SELF_CONTAINED -static -Wno-unused-command-line-argument)
endif()
