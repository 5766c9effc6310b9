pto_library(PTOSync
  Insert/Dependences.cpp
  Insert/EventIds.cpp
  Insert/Insertion.cpp
  Insert/Placement.cpp
  Insert/RegionTree.cpp
  Verify/Evaluator.cpp
  Verify/Numbers.cpp
  Verify/PathExplorer.cpp
  Verify/Verification.cpp
  Verify/Paths.cpp
  Verify/RaceChecker.cpp
  Verify/Rings.cpp
  Verify/Slice.cpp
  LINKS PTOTransforms)
