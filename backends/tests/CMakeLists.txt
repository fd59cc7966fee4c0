find_package(GTest REQUIRED)

# These run in every world. The rest test the C interface, which needs MPI.
file(GLOB in_every_world CONFIGURE_DEPENDS *.cpp)
list(FILTER in_every_world EXCLUDE REGEX "/(library|verifier)[a-z_]*_test.cpp$")
list(FILTER in_every_world EXCLUDE REGEX "/(threads_alone_test|shmem_test|order_problem).cpp$")
add_library(sort_tests OBJECT ${in_every_world} ../bench/inputs.cpp)
target_link_libraries(sort_tests PUBLIC GTest::gtest)
file(GLOB of_the_library CONFIGURE_DEPENDS library*_test.cpp verifier*_test.cpp)
add_library(library_tests OBJECT ${of_the_library} order_problem.cpp)
target_link_libraries(library_tests PUBLIC GTest::gtest mpi)
if(NOT TIDESORT_SANITIZE)
  target_compile_options(sort_tests PRIVATE -O1)
  target_compile_options(library_tests PRIVATE -O0)
  set_source_files_properties(order_problem.cpp PROPERTIES COMPILE_OPTIONS -O1)
endif()

set(TIDESORT_TEST_RANKS 1 2 4 7 12 CACHE STRING "The rank counts at which the tests run")
set(environment
  OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_memory=^patcher
  OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
  # MPI libraries keep memory until the process ends; the tests count the sort's own instead.
  ASAN_OPTIONS=detect_leaks=0)

function(add_launch name ranks program)
  add_test(NAME ${name} COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks}
    $<TARGET_FILE:${program}> ${ARGN})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 900)
endfunction()

set(left_out_mpi Large.*:Aborts.*:SymmetricHeap.*)
set(left_out_shmem Large.*)
foreach(world IN LISTS worlds)
  set(program tidesort-test-${world})
  add_executable(${program})
  target_link_libraries(${program} PRIVATE sort_tests world_${world})
  foreach(ranks IN LISTS TIDESORT_TEST_RANKS)
    add_launch(${world}-${ranks} ${ranks} ${program} --gtest_filter=-${left_out_${world}})
    set_property(TEST ${world}-${ranks} APPEND PROPERTY ENVIRONMENT
      GTEST_OUTPUT=xml:${PROJECT_BINARY_DIR}/reports/${world}-${ranks}.xml)
  endforeach()
  add_launch(large-${world}-2 2 ${program} --gtest_filter=Large.Over*)
  add_launch(large-${world}-64 64 ${program} --gtest_filter=Large.Rounds*)
  set_property(TEST large-${world}-2 APPEND PROPERTY ENVIRONMENT
    SHMEM_SYMMETRIC_SIZE=5G SHMEM_SYMMETRIC_HEAP_SIZE=5G)
endforeach()
target_link_libraries(tidesort-test-mpi PRIVATE library_tests order tidesort)
if(OpenSHMEM_FOUND)
  target_sources(tidesort-test-shmem PRIVATE shmem_test.cpp)
  target_compile_options(tidesort-test-shmem PRIVATE -O0)
  target_link_options(tidesort-test-shmem PRIVATE LINKER:--wrap=shmem_free)
endif()

add_launch(mpsort-aborts 2 tidesort-test-mpi --gtest_filter=Aborts.*)
set_tests_properties(mpsort-aborts PROPERTIES FAIL_REGULAR_EXPRESSION "returned"
  PASS_REGULAR_EXPRESSION "library_test.cpp:[0-9]+: the ranks bring 4 items in all, but ask for 6")

if(TARGET tidesort_fortran)
  find_package(MPI COMPONENTS Fortran)
endif()
if(MPI_Fortran_FOUND)
  add_executable(tidesort-test-fortran fortran_test.f90)
  target_link_libraries(tidesort-test-fortran PRIVATE tidesort_fortran MPI::MPI_Fortran)
  add_launch(fortran 3 tidesort-test-fortran)
  set(mpifort ${MPI_Fortran_COMPILER})
endif()

# ThreadSanitizer excludes the other sanitizers, and needs its own build of the sort.
if(NOT TIDESORT_SANITIZE AND TIDESORT_TEST_THREADS)
  find_package(OpenMP REQUIRED)
  file(GLOB threaded CONFIGURE_DEPENDS ../sort/*.cpp)
  add_executable(tidesort-test-threads threads_alone_test.cpp ${threaded})
  target_compile_options(tidesort-test-threads PRIVATE -fsanitize=thread -O0 -g1)
  target_link_options(tidesort-test-threads PRIVATE -fsanitize=thread)
  target_link_libraries(tidesort-test-threads PRIVATE
    GTest::gtest_main Highway::sort OpenMP::OpenMP_CXX Threads::Threads ${CMAKE_DL_LIBS})
  set_target_properties(tidesort-test-threads PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
  add_test(NAME threads COMMAND tidesort-test-threads)
  set_tests_properties(threads PROPERTIES ENVIRONMENT OMP_PROC_BIND=true TIMEOUT 120)
endif()

if(NOT TIDESORT_SANITIZE)
  add_test(NAME installed COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/installed.sh
    ${PROJECT_BINARY_DIR} ${MPI_CXX_COMPILER} ${MPIEXEC_EXECUTABLE} ${mpifort})
  set_tests_properties(installed PROPERTIES ENVIRONMENT "${environment}")
endif()
