# The text that every host file, and every Python module, starts with becomes a string literal.
foreach(file Launcher.hpp runtime.py)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(READ ${file} text)
  file(CONFIGURE OUTPUT ${file}.inc CONTENT "R\"text(@text@)text\"" @ONLY)
endforeach()

pto_library(PTOHost
  HostCpp.cpp
  Kernels.cpp
  Python.cpp
  Signatures.cpp
  SizeChecks.cpp
  Writes.cpp
  LINKS PTOAnalysis PTONaming)
target_include_directories(PTOHost PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
set_source_files_properties(Signatures.cpp PROPERTIES
  COMPILE_DEFINITIONS PTOAS_VERSION="${PROJECT_VERSION}")
