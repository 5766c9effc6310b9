pto_library(PTONaming
  AuthorNames.cpp
  Grammar.cpp
  Hints.cpp
  Identifiers.cpp
  Origins.cpp
  LINKS PTODialect MLIRAsmParser)
