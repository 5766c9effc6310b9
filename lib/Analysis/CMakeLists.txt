pto_library(PTOAnalysis
  CallGraph.cpp
  FlowGraph.cpp
  Dependence/Accesses.cpp
  Dependence/Footprints.cpp
  Dependence/Hazards.cpp
  Dependence/Windows.cpp
  Integers/Interval.cpp
  Integers/Linear.cpp
  Integers/Ranges.cpp
  Integers/Rotation.cpp
  Liveness/Liveness.cpp
  Liveness/Overwrites.cpp
  Liveness/Spans.cpp
  Printing.cpp
  LINKS PTODialect)
