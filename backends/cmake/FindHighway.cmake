# Defines Highway::sort. Distributions differ in whether Highway's own CMake files name its sort,
# so this looks for the files themselves.
find_path(Highway_INCLUDE_DIR hwy/contrib/sort/vqsort.h)
find_library(Highway_CONTRIB_LIBRARY hwy_contrib)
find_library(Highway_LIBRARY hwy)

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(Highway
  REQUIRED_VARS Highway_CONTRIB_LIBRARY Highway_LIBRARY Highway_INCLUDE_DIR
  REASON_FAILURE_MESSAGE
    "Install Highway 1.0.3 or later (apt: libhwy-dev, conda-forge: libhwy, Spack: highway), or add its prefix to CMAKE_PREFIX_PATH.")

if(Highway_FOUND AND NOT TARGET Highway::sort)
  add_library(Highway::sort INTERFACE IMPORTED)
  set_target_properties(Highway::sort PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${Highway_INCLUDE_DIR}"
    INTERFACE_LINK_LIBRARIES "${Highway_CONTRIB_LIBRARY};${Highway_LIBRARY}")
endif()
