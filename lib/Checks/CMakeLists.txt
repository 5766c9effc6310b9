pto_library(PTOChecks
  Addresses.cpp
  Attributes.cpp
  Layouts.cpp
  Ops.cpp
  Program.cpp
  Reads.cpp
  Windows.cpp
  LINKS PTOAnalysis PTONaming)
