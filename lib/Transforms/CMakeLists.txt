pto_library(PTOTransforms
  CheckAddresses.cpp
  CheckAttributes.cpp
  CheckLayouts.cpp
  CheckProgram.cpp
  Fixpipe.cpp
  GenericForm.cpp
  Layouts.cpp
  Moves.cpp
  PairPipes.cpp
  Pipes.cpp
  Scalars.cpp
  Sections.cpp
  SelectChip.cpp
  LINKS PTOAnalysis PTONaming)
