pto_library(PTONaming
  Hints.cpp
  Identifiers.cpp
  Origins.cpp
  LINKS PTODialect MLIRAsmParser)
