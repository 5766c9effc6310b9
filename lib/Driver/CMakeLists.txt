pto_library(PTODriver
  Diagnostics.cpp
  Driver.cpp
  Input.cpp
  Pipeline.cpp
  LINKS PTOConversion PTOMemory PTOTransforms MLIREmitCDialect MLIRPass)
