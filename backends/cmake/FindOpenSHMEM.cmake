# Defines OpenSHMEM::OpenSHMEM. Either the C++ compiler links OpenSHMEM by itself, as Cray's does,
# or the wrapper TIDESORT_SHMEM_COMPILER says which flags it takes.
include(CheckCXXSourceCompiles)
include(CMakePushCheckState)

function(_shmem_links result)
  cmake_push_check_state(RESET)
  set(CMAKE_REQUIRED_QUIET ON)
  set(CMAKE_REQUIRED_INCLUDES ${_shmem_includes})
  set(CMAKE_REQUIRED_LIBRARIES ${_shmem_libraries})
  unset(${result} CACHE)
  # Typed atomics came with OpenSHMEM 1.4.
  check_cxx_source_compiles("#include <shmem.h>
    int main() { static unsigned long x; shmem_init(); return shmem_ulong_atomic_fetch(&x, 0); }"
    ${result})
  cmake_pop_check_state()
endfunction()

set(_shmem_includes "")
set(_shmem_libraries "")
_shmem_links(OpenSHMEM_LINKS)
if(NOT OpenSHMEM_LINKS)
  # Open MPI's wrappers take --showme; those of Sandia OpenSHMEM and MVAPICH take -show.
  foreach(option --showme -show)
    execute_process(COMMAND "${TIDESORT_SHMEM_COMPILER}" ${option}
      RESULT_VARIABLE failed OUTPUT_VARIABLE command ERROR_QUIET)
    if(failed EQUAL 0)
      separate_arguments(flags UNIX_COMMAND "${command}")
      foreach(flag IN LISTS flags)
        if(flag MATCHES "^-I(.+)")
          if(IS_DIRECTORY "${CMAKE_MATCH_1}")
            list(APPEND _shmem_includes "${CMAKE_MATCH_1}")
          endif()
        elseif(flag MATCHES "^-(L|l|Wl,|pthread)")
          list(APPEND _shmem_libraries "${flag}")
        endif()
      endforeach()
      _shmem_links(OpenSHMEM_LINKS)
      break()
    endif()
  endforeach()
endif()

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(OpenSHMEM
  REQUIRED_VARS OpenSHMEM_LINKS
  REASON_FAILURE_MESSAGE
    "Install OpenSHMEM 1.4 (apt: libopenmpi-dev), or name its wrapper in TIDESORT_SHMEM_COMPILER.")

if(OpenSHMEM_FOUND AND NOT TARGET OpenSHMEM::OpenSHMEM)
  add_library(OpenSHMEM::OpenSHMEM INTERFACE IMPORTED)
  set_target_properties(OpenSHMEM::OpenSHMEM PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${_shmem_includes}"
    INTERFACE_LINK_LIBRARIES "${_shmem_libraries}")
endif()
