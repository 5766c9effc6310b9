add_executable(ptoas CommandLine.cpp Fallback.cpp Files.cpp Main.cpp MLIROptions.cpp Version.cpp)
target_precompile_headers(ptoas REUSE_FROM PTOPrecompiled)
set_source_files_properties(Version.cpp PROPERTIES
  COMPILE_DEFINITIONS PTOAS_VERSION="${PROJECT_VERSION}")
target_link_libraries(ptoas PRIVATE PTODriver)
target_link_options(ptoas PRIVATE ${PTO_SELF_CONTAINED})
