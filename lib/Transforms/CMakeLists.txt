pto_library(PTOTransforms
  AddScratch.cpp
  CopyHandles.cpp
  Fifo/Expand.cpp
  Fifo/Fixpipe.cpp
  Fifo/Pair.cpp
  Fifo/ResolveBuffers.cpp
  FlushScalarStores.cpp
  FoldConstants.cpp
  GenericForm.cpp
  InferLayouts.cpp
  InferSections.cpp
  LegaliseScalars.cpp
  NormaliseMoves.cpp
  SelectChip.cpp
  Trips.cpp
  LINKS PTOAnalysis PTONaming)
