pto_library(PTONaming
  Origins.cpp
  LINKS PTODialect MLIRAsmParser)
