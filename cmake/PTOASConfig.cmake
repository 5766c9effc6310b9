# What find_package(PTOAS) provides: the target PTOAS::ptoas, and
#
#   ptoas_translate(<out-var> SOURCES <name>.pto... [OPTIONS <option>...] [OUTPUT_DIR <dir>])
#
# which sets <out-var> to the generated <dir>/<name>.cpp files. <dir> is by default the current
# binary folder. A file is made again when its source, its options or ptoas changes.
#
# After find_package(MLIR) it also provides the libraries, such as PTOAS::PTODialect and
# PTOAS::PTODriver.

include("${CMAKE_CURRENT_LIST_DIR}/PTOASTargets.cmake")
if(TARGET MLIRIR)
  include("${CMAKE_CURRENT_LIST_DIR}/PTOASLibraries.cmake" OPTIONAL)
endif()

cmake_policy(VERSION 3.16...3.25)

function(ptoas_translate outVar)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" OUTPUT_DIR "SOURCES;OPTIONS")
  if(NOT arg_SOURCES OR arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "ptoas_translate expects <out-var> SOURCES <file>..., found: ${ARGV}")
  endif()
  get_filename_component(folder "${arg_OUTPUT_DIR}" ABSOLUTE BASE_DIR "${CMAKE_CURRENT_BINARY_DIR}")

  set(responseFiles ${arg_OPTIONS})
  list(FILTER responseFiles INCLUDE REGEX "^@")
  list(TRANSFORM responseFiles REPLACE "^@" "")

  set(outputs "")
  foreach(source IN LISTS arg_SOURCES)
    get_filename_component(source "${source}" ABSOLUTE)
    get_filename_component(name "${source}" NAME_WLE)
    set(output "${folder}/${name}.cpp")
    get_property(taken GLOBAL PROPERTY PTOAS_OUTPUTS)
    if(output IN_LIST taken)
      message(FATAL_ERROR "two translations would share ${output}; give one an OUTPUT_DIR")
    endif()
    set_property(GLOBAL APPEND PROPERTY PTOAS_OUTPUTS "${output}")
    add_custom_command(
      OUTPUT "${output}"
      COMMAND "${CMAKE_COMMAND}" -E make_directory "${folder}"
      COMMAND PTOAS::ptoas "${source}" -o "${output}" ${arg_OPTIONS}
      DEPENDS "${source}" "$<TARGET_FILE:PTOAS::ptoas>" ${responseFiles}
      COMMENT "Translating ${name}.pto"
      VERBATIM)
    list(APPEND outputs "${output}")
  endforeach()
  set(${outVar} "${outputs}" PARENT_SCOPE)
endfunction()
