pto_library(PTOChecks
  Addresses.cpp
  Attributes.cpp
  Layouts.cpp
  Ops.cpp
  Program.cpp
  LINKS PTOAnalysis PTONaming)
