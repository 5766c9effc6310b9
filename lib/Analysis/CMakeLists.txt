pto_library(PTOAnalysis
  Handles.cpp
  Ranges.cpp
  ValueFlow.cpp
  LINKS PTODialect)
