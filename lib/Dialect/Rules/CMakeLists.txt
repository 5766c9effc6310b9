target_sources(PTODialect PRIVATE Overlap.cpp Rules.cpp Scratch.cpp Specs.cpp)
