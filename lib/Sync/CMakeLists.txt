pto_library(PTOSync
  EventIds.cpp
  Insertion.cpp
  Needs.cpp
  Outline.cpp
  Paths.cpp
  Placement.cpp
  Referee.cpp
  Script.cpp
  Verification.cpp
  LINKS PTOAnalysis)
