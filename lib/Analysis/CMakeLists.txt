pto_library(PTOAnalysis
  Effects.cpp
  Footprints.cpp
  Handles.cpp
  Hazards.cpp
  Linear.cpp
  Ranges.cpp
  Rotation.cpp
  Trips.cpp
  ValueFlow.cpp
  Windows.cpp
  LINKS PTODialect)
