pto_library(PTODriver
  Diagnostics.cpp
  Driver.cpp
  Input.cpp
  Pipeline.cpp
  LINKS PTOMemory PTONaming PTOTransforms MLIREmitCDialect MLIRPass)
