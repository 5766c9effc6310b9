# What `cmake --install` puts under its prefix, and the packages made from it.

include(CMakePackageConfigHelpers)

install(TARGETS ptoas EXPORT PTOASTargets DESTINATION bin)
install(TARGETS pto-lsp-server DESTINATION bin)
install(FILES LICENSE DESTINATION share/doc/ptoas RENAME copyright)
install(FILES README.md DESTINATION share/doc/ptoas)
install(DIRECTORY docs samples DESTINATION share/doc/ptoas PATTERN __pycache__ EXCLUDE)
# The stand-in for pto-isa, on which the guide and the samples run.
install(FILES test/Inputs/pto/pto-inst.hpp DESTINATION share/ptoas/stand-in/pto)

# For other MLIR projects; `pto_library` adds the archives.
install(DIRECTORY include/pto ${PROJECT_BINARY_DIR}/include/pto DESTINATION include COMPONENT dev
  FILES_MATCHING REGEX "\\.(h|td)$|\\.h\\.inc$|/(Elements|Families)\\.inc$"
  PATTERN CMakeFiles EXCLUDE)
install(EXPORT PTOASLibraries NAMESPACE PTOAS:: DESTINATION lib/cmake/PTOAS COMPONENT dev)

write_basic_package_version_file(PTOASConfigVersion.cmake
  COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
install(EXPORT PTOASTargets NAMESPACE PTOAS:: DESTINATION lib/cmake/PTOAS)
install(FILES cmake/PTOASConfig.cmake ${PROJECT_BINARY_DIR}/PTOASConfigVersion.cmake
  DESTINATION lib/cmake/PTOAS)

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_NAME ptoas)
set(CPACK_SYSTEM_NAME linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The ptoas authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Translator from PTO IR to C++ for Ascend NPUs")
set(CPACK_PACKAGE_DESCRIPTION
    "Plans on-chip memory, inserts synchronisation and writes C++ that calls pto-isa.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
include(CPack)
