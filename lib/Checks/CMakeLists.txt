pto_library(PTOChecks
  Addresses.cpp
  Attributes.cpp
  Layouts.cpp
  Ops.cpp
  Program.cpp
  Reads.cpp
  Verify.cpp
  Windows.cpp
  LINKS PTOAnalysis PTONaming)
