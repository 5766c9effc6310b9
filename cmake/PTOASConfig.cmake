# What find_package(PTOAS) provides: the target PTOAS::ptoas, and
#
#   ptoas_translate(<out-var> SOURCES <name>.pto... [OPTIONS <option>...] [OUTPUT_DIR <dir>]
#                   [HOST] [PYTHON])
#
# which sets <out-var> to the generated <dir>/<name>.cpp files. <dir> is by default the current
# binary folder. A file is made again when its source, its options or ptoas changes.
#
# With HOST, <out-var> lists <dir>/<name>_host.cpp instead, which includes <name>.cpp. PYTHON
# implies HOST, and also writes <dir>/<name>.py and lists those in <out-var>_PYTHON.
#
# After find_package(MLIR) it also provides the libraries, such as PTOAS::PTODialect and
# PTOAS::PTODriver.

include("${CMAKE_CURRENT_LIST_DIR}/PTOASTargets.cmake")
if(TARGET MLIRIR)
  include("${CMAKE_CURRENT_LIST_DIR}/PTOASLibraries.cmake" OPTIONAL)
endif()

# The include folder of the stand-in for pto-isa.
get_filename_component(PTOAS_STAND_IN_DIR "${CMAKE_CURRENT_LIST_DIR}/../../../share/ptoas/stand-in" ABSOLUTE)

cmake_policy(VERSION 3.16...3.25)

function(ptoas_translate outVar)
  cmake_parse_arguments(PARSE_ARGV 1 arg "HOST;PYTHON" OUTPUT_DIR "SOURCES;OPTIONS")
  if(NOT arg_SOURCES OR arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "ptoas_translate expects <out-var> SOURCES <file>..., found: ${ARGV}")
  endif()
  get_filename_component(folder "${arg_OUTPUT_DIR}" ABSOLUTE BASE_DIR "${CMAKE_CURRENT_BINARY_DIR}")

  set(responseFiles ${arg_OPTIONS})
  list(FILTER responseFiles INCLUDE REGEX "^@")
  list(TRANSFORM responseFiles REPLACE "^@" "")

  set(outputs "")
  set(modules "")
  foreach(source IN LISTS arg_SOURCES)
    get_filename_component(source "${source}" ABSOLUTE)
    get_filename_component(name "${source}" NAME_WLE)
    set(output "${folder}/${name}.cpp")
    set(compiled "${output}")
    set(files "${output}")
    set(options ${arg_OPTIONS})
    if(arg_HOST OR arg_PYTHON)
      set(compiled "${folder}/${name}_host.cpp")
      list(APPEND files "${compiled}")
      list(APPEND options "--emit-host=${compiled}")
    endif()
    if(arg_PYTHON)
      list(APPEND files "${folder}/${name}.py")
      list(APPEND modules "${folder}/${name}.py")
      list(APPEND options "--emit-python=${folder}/${name}.py")
    endif()
    get_property(taken GLOBAL PROPERTY PTOAS_OUTPUTS)
    foreach(file IN LISTS files)
      if(file IN_LIST taken)
        message(FATAL_ERROR "two translations would share ${file}; give one an OUTPUT_DIR")
      endif()
    endforeach()
    set_property(GLOBAL APPEND PROPERTY PTOAS_OUTPUTS ${files})
    add_custom_command(
      OUTPUT ${files}
      COMMAND "${CMAKE_COMMAND}" -E make_directory "${folder}"
      COMMAND PTOAS::ptoas "${source}" -o "${output}" ${options}
      DEPENDS "${source}" "$<TARGET_FILE:PTOAS::ptoas>" ${responseFiles}
      COMMENT "Translating ${name}.pto"
      VERBATIM)
    list(APPEND outputs "${compiled}")
  endforeach()
  set(${outVar} "${outputs}" PARENT_SCOPE)
  if(arg_PYTHON)
    set(${outVar}_PYTHON "${modules}" PARENT_SCOPE)
  endif()
endfunction()
