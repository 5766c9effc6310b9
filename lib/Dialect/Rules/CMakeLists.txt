target_sources(PTODialect PRIVATE Rules.cpp Specs.cpp)
