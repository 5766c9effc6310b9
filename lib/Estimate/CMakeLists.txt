pto_library(PTOEstimate
  Arguments.cpp
  CompileCalls.cpp
  CompileControl.cpp
  CompileScalars.cpp
  Costs.cpp
  Estimate.cpp
  Explain.cpp
  Format.cpp
  Interpreter.cpp
  Kernels.cpp
  Pipes.cpp
  Prune.cpp
  Sampling.cpp
  SteadyState.cpp
  Trace.cpp
  LINKS PTOAnalysis PTOEmit)
