pto_library(PTOTransforms
  Scalars.cpp
  SelectChip.cpp
  LINKS PTOAnalysis)
