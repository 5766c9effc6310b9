pto_library(PTOTarget Chip.cpp LINKS MLIRSupport)
