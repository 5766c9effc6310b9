pto_library(PTODriver
  Diagnostics.cpp
  Driver.cpp
  Input.cpp
  Pipeline.cpp
  LINKS PTONaming PTOTransforms MLIREmitCDialect MLIRPass)
