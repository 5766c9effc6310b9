pto_library(PTOConversion
  Calls.cpp
  ControlFlow.cpp
  CppTypes.cpp
  Emit.cpp
  Finish.cpp
  Functions.cpp
  Helpers.cpp
  Module.cpp
  Pipes.cpp
  Scalars.cpp
  Tiles.cpp
  Views.cpp
  Writer.cpp
  LINKS PTOAnalysis PTONaming MLIRTargetCpp)
set_source_files_properties(Emit.cpp PROPERTIES
  COMPILE_DEFINITIONS PTOAS_VERSION="${PROJECT_VERSION}")
