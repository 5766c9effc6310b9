# Compiler and linker settings: strict warnings, quick rebuilds, quick start-up.

option(PTOAS_WERROR "Treat compiler warnings as errors" ON)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${PTOAS_WERROR})

add_compile_options(-Wall -Wextra -Wno-unused-parameter -fno-exceptions
                    -fPIC -fno-semantic-interposition -ffunction-sections -fdata-sections)
add_link_options(-no-pie -Wl,--gc-sections)

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env
      CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime
      ${CCACHE})
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  add_compile_options("SHELL:-Xclang -fno-pch-timestamp")
endif()

find_program(MOLD mold)
if(MOLD)
  add_link_options(-fuse-ld=mold)
endif()
