# The page, with its style and scripts in place, becomes one string literal.
set(scripts model.js panes.js chart.js page.js)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page.html page.css ${scripts})
file(READ page.css STYLE)
foreach(script IN LISTS scripts)
  file(READ ${script} text)
  string(APPEND SCRIPT "${text}")
endforeach()
file(READ page.html html)
file(CONFIGURE OUTPUT Page.inc CONTENT "R\"page(${html})page\"" @ONLY)

pto_library(PTOReport
  Program.cpp
  Report.cpp
  LINKS PTOEmit PTOMemory PTOSync)
target_include_directories(PTOReport PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
