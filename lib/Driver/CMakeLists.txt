pto_library(PTODriver
  Driver.cpp
  Pipeline.cpp
  LINKS PTONaming PTOTransforms MLIREmitCDialect MLIRPass)
