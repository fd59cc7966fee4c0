# The headers get a folder of their own, so that mpsort.h cannot shadow another.
include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/tidesort)

install(TARGETS tidesort tidesort_static EXPORT tidesortTargets
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/tidesort)
install(DIRECTORY include/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/tidesort)
install(EXPORT tidesortTargets NAMESPACE tidesort:: DESTINATION ${package_dir})

# What a C program must add to link the static library.
set(cxx_runtime ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
list(FILTER cxx_runtime INCLUDE REGEX "^(stdc\\+\\+|c\\+\\+|m)$")
list(REMOVE_DUPLICATES cxx_runtime)
list(TRANSFORM cxx_runtime PREPEND -l OUTPUT_VARIABLE cxx_runtime_flags)
list(JOIN cxx_runtime_flags " " cxx_runtime_flags)
if(Highway_FOUND)
  cmake_path(GET Highway_LIBRARY PARENT_PATH highway_libdir)
  set(highway_flags "-L${highway_libdir} -lhwy_contrib -lhwy")
  set(highway_libraries "${Highway_CONTRIB_LIBRARY};${Highway_LIBRARY}")
endif()
file(RELATIVE_PATH pc_to_prefix "/${CMAKE_INSTALL_LIBDIR}/pkgconfig" "/")

configure_package_config_file(cmake/tidesortConfig.cmake.in package/tidesortConfig.cmake
  INSTALL_DESTINATION ${package_dir})
write_basic_package_version_file(package/tidesortConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
configure_file(cmake/tidesort.pc.in package/tidesort.pc @ONLY)
install(FILES
  ${PROJECT_BINARY_DIR}/package/tidesortConfig.cmake
  ${PROJECT_BINARY_DIR}/package/tidesortConfigVersion.cmake
  DESTINATION ${package_dir})
install(FILES ${PROJECT_BINARY_DIR}/package/tidesort.pc
  DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# A compiled module suits one compiler, so its source is installed too.
install(FILES fortran/tidesort.f90 DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/tidesort)
if(TARGET tidesort_fortran)
  install(TARGETS tidesort_fortran EXPORT tidesortTargets
    INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/tidesort)
  install(DIRECTORY ${fortran_modules}/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/tidesort)
  configure_file(cmake/tidesort-fortran.pc.in package/tidesort-fortran.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/package/tidesort-fortran.pc
    DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endif()
