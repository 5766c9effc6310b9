# Each library may use only those above it.
add_subdirectory(Target)
add_subdirectory(Dialect)
add_subdirectory(Analysis)
add_subdirectory(Naming)
add_subdirectory(Transforms)
add_subdirectory(Memory)
add_subdirectory(Conversion)
add_subdirectory(Driver)
