pto_library(PTOMemory
  AliasGroups.cpp
  Clashes.cpp
  Describe.cpp
  DoubleBuffers.cpp
  Packing.cpp
  Planner.cpp
  Reuse.cpp
  LINKS PTOTransforms)
# Clang warns inside libstdc++ 12's std::stable_sort.
target_compile_options(PTOMemory PRIVATE -Wno-deprecated-declarations)
