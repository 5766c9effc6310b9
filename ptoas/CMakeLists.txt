add_executable(ptoas Main.cpp)
target_link_libraries(ptoas PRIVATE PTODriver)
target_link_options(ptoas PRIVATE -static)
