target_sources(PTODialect PRIVATE Remedies.cpp Rules.cpp Scratch.cpp Specs.cpp)
