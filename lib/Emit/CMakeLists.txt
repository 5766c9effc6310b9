pto_library(PTOEmit
  Emit.cpp
  Markers.cpp
  PostProcessor.cpp
  SourceMap.cpp
  SourceTexts.cpp
  LINKS PTONaming MLIRTargetCpp)
set_source_files_properties(Emit.cpp PROPERTIES
  COMPILE_DEFINITIONS PTOAS_VERSION="${PROJECT_VERSION}")
