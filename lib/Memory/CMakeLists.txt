pto_library(PTOMemory
  Describe.cpp
  Effects.cpp
  Liveness.cpp
  Placement.cpp
  Planner.cpp
  Ties.cpp
  LINKS PTOAnalysis)
# Clang warns inside libstdc++ 12's std::stable_sort.
target_compile_options(PTOMemory PRIVATE -Wno-deprecated-declarations)
