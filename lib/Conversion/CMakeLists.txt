pto_library(PTOConversion
  Calls.cpp
  ControlFlow.cpp
  CppTypes.cpp
  Fifos.cpp
  Functions.cpp
  Helpers.cpp
  Lowering.cpp
  Module.cpp
  Scalars.cpp
  Simulator.cpp
  Tiles.cpp
  Views.cpp
  Writer.cpp
  LINKS PTOAnalysis PTOEmit)
