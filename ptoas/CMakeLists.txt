add_executable(ptoas CommandLine.cpp Fallback.cpp Files.cpp Main.cpp MLIROptions.cpp Version.cpp)
target_precompile_headers(ptoas REUSE_FROM PTOPrecompiled)
set_source_files_properties(Version.cpp PROPERTIES
  COMPILE_DEFINITIONS PTOAS_VERSION="${PROJECT_VERSION}")
target_link_libraries(ptoas PRIVATE PTODriver)
target_link_options(ptoas PRIVATE ${PTO_SELF_CONTAINED})

# Only in a static link does every call to free() reach the wrapper.
if(PTO_SELF_CONTAINED)
  target_sources(ptoas PRIVATE Allocator.cpp)
  set_source_files_properties(Main.cpp PROPERTIES COMPILE_DEFINITIONS PTOAS_ARENA)
  target_link_options(ptoas PRIVATE
    LINKER:--wrap=malloc,--wrap=free,--wrap=realloc,--wrap=aligned_alloc)
endif()
