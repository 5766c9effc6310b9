pto_library(PTOTransforms
  CheckAddresses.cpp
  CheckLayouts.cpp
  CheckProgram.cpp
  Fixpipe.cpp
  Layouts.cpp
  Moves.cpp
  PairPipes.cpp
  Pipes.cpp
  Scalars.cpp
  Sections.cpp
  SelectChip.cpp
  LINKS PTOAnalysis PTONaming)
