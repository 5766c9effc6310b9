pto_library(PTODriver
  Diagnostics.cpp
  Driver.cpp
  Input.cpp
  Pipeline.cpp
  Warnings.cpp
  LINKS PTOConversion PTOMemory PTOReport PTOSync PTOTransforms MLIREmitCDialect MLIRPass)
