target_sources(PTODialect PRIVATE Rules.cpp Scratch.cpp Specs.cpp)
