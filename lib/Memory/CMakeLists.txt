pto_library(PTOMemory
  Describe.cpp
  DoubleBuffers.cpp
  Effects.cpp
  Liveness.cpp
  Placement.cpp
  Planner.cpp
  Spans.cpp
  Ties.cpp
  LINKS PTOAnalysis PTONaming)
# Clang warns inside libstdc++ 12's std::stable_sort.
target_compile_options(PTOMemory PRIVATE -Wno-deprecated-declarations)
