# cmake -S examples -B build/examples -DCMAKE_PREFIX_PATH=WHERE_TIDESORT_IS_INSTALLED
cmake_minimum_required(VERSION 3.20)
project(tidesort_examples LANGUAGES C CXX)
find_package(tidesort REQUIRED)

add_executable(sort_c sort.c)
target_link_libraries(sort_c PRIVATE tidesort::tidesort)

add_executable(sort_cpp sort.cpp)
target_link_libraries(sort_cpp PRIVATE tidesort::tidesort)

add_executable(order_c order.c)
target_link_libraries(order_c PRIVATE tidesort::tidesort)

add_executable(order_cpp order.cpp)
target_link_libraries(order_cpp PRIVATE tidesort::tidesort)

add_executable(mpsort_static mpsort.c)
target_link_libraries(mpsort_static PRIVATE tidesort::static)
