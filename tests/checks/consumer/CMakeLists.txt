# A project of someone else's, which finds an installed gdn.
cmake_minimum_required(VERSION 4.4)
project(consumer C)

find_package(PkgConfig REQUIRED)
pkg_check_modules(gdn REQUIRED IMPORTED_TARGET gdn>=1.0)

add_executable(consumer ${EXAMPLE})
target_compile_features(consumer PRIVATE c_std_23)
target_link_libraries(consumer PRIVATE PkgConfig::gdn m)
