# SPDX-License-Identifier: GPL-2.0-or-later
# The project that the recipe `ctest` builds and tests.
cmake_minimum_required(VERSION 3.21)
project(write C)

add_executable(write write.c)
target_link_libraries(write ibverbs)

enable_testing()
add_test(NAME write COMMAND sh -c "./write $MINK_GID")
add_test(NAME error-paths COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/test-write)
