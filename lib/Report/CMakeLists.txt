# The page, with its style and scripts in place, becomes one string literal. The scripts share one
# scope, and run in this order.
set(scripts common statements model tiles arrows transfers selection
  pane code chart chart-view details header search start)
list(TRANSFORM scripts REPLACE ".+" "page/\\0.js")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page/page.html page/page.css ${scripts})
file(READ page/page.css STYLE)
foreach(script IN LISTS scripts)
  file(READ ${script} text)
  string(APPEND SCRIPT "${text}")
endforeach()
file(READ page/page.html html)
file(CONFIGURE OUTPUT Page.inc CONTENT "R\"page(${html})page\"" @ONLY)

pto_library(PTOReport
  Origins.cpp
  Program.cpp
  Report.cpp
  LINKS PTOEmit PTOMemory PTOSync)
# The page is longer than the least that the standard makes compilers accept.
set_source_files_properties(Report.cpp PROPERTIES COMPILE_OPTIONS -Wno-overlength-strings)
target_include_directories(PTOReport PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
