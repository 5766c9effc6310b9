cmake_minimum_required(VERSION 3.16)
project(Client NONE)

find_package(PTOAS 0.1 REQUIRED)
ptoas_translate(kernels SOURCES negate.pto OPTIONS --pto-arch a5 ${EXTRA})
ptoas_translate(older SOURCES negate.pto OUTPUT_DIR a3)
message(STATUS "kernels: ${kernels}")
add_custom_target(translated ALL DEPENDS ${kernels} ${older})
