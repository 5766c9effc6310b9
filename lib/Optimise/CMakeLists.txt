pto_library(PTOOptimise
  Accesses.cpp
  ApplyArrangement.cpp
  ChooseArrangement.cpp
  Motion.cpp
  Numbering.cpp
  Optimise.cpp
  Reaching.cpp
  Reduce.cpp
  Survey.cpp
  Trial.cpp
  ValidShapes.cpp
  Webs.cpp
  LINKS PTOEstimate PTOMemory PTOSync)
