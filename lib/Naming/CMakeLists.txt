pto_library(PTONaming
  Identifiers.cpp
  Markers.cpp
  Origins.cpp
  PostProcessor.cpp
  SourceMap.cpp
  LINKS PTODialect MLIRAsmParser MLIREmitCDialect)
