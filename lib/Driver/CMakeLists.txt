pto_library(PTODriver
  Diagnostics.cpp
  Driver.cpp
  Input.cpp
  ParseErrors.cpp
  Pipeline.cpp
  Warnings.cpp
  LINKS PTOChecks PTOConversion PTOHost PTOOptimise PTOReport MLIRPass)
add_dependencies(PTODriver PTOGeneratedPasses)
