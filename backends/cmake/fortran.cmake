# The Fortran module. With AUTO, a compiler that is missing or too old for it does not stop the build.
set(fortran_source ${PROJECT_SOURCE_DIR}/fortran/tidesort.f90)
set(fortran_modules ${PROJECT_BINARY_DIR}/modules)
if(NOT TIDESORT_FORTRAN)
  return()
endif()

if(TIDESORT_FORTRAN STREQUAL "AUTO")
  include(CheckLanguage)
  check_language(Fortran)
  if(NOT CMAKE_Fortran_COMPILER)
    return()
  endif()
endif()
enable_language(Fortran)

if(TIDESORT_FORTRAN STREQUAL "AUTO" AND NOT fortran_compiles)
  set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
  try_compile(fortran_compiles ${PROJECT_BINARY_DIR}/fortran ${fortran_source})
  unset(CMAKE_TRY_COMPILE_TARGET_TYPE)
  if(NOT fortran_compiles)
    message(WARNING "${CMAKE_Fortran_COMPILER} cannot compile the Fortran 2018 module, so it is "
      "left out. -DTIDESORT_FORTRAN=ON shows the errors.")
    return()
  endif()
endif()

add_library(tidesort_fortran STATIC ${fortran_source})
target_link_libraries(tidesort_fortran PUBLIC tidesort)
target_include_directories(tidesort_fortran INTERFACE $<BUILD_INTERFACE:${fortran_modules}>)
set_target_properties(tidesort_fortran PROPERTIES
  EXPORT_NAME fortran Fortran_MODULE_DIRECTORY ${fortran_modules})
