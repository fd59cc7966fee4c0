# cmake -S examples/fortran -B build/fortran -DCMAKE_PREFIX_PATH=WHERE_TIDESORT_IS_INSTALLED
cmake_minimum_required(VERSION 3.20)
project(tidesort_fortran_example LANGUAGES Fortran)
find_package(tidesort REQUIRED)

add_executable(order order.f90)
target_link_libraries(order PRIVATE tidesort::fortran)
