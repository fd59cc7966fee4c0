find_package(nlohmann_json 3.7 QUIET)
if(NOT nlohmann_json_FOUND)
  message(FATAL_ERROR "nlohmann-json was not found. Install it (apt: nlohmann-json3-dev, "
    "conda-forge: nlohmann_json, Spack: nlohmann-json), or set TIDESORT_DRIVER=OFF for the library alone.")
endif()

file(GLOB probes CONFIGURE_DEPENDS ../probes/*.cpp)
add_library(driver OBJECT
  checks.cpp driver.cpp environment.cpp faults.cpp flips.cpp inputs.cpp measure.cpp output.cpp
  soak.cpp trace.cpp ../world/events.cpp ../world/world.cpp ${probes})
if(TIDESORT_SIMULATE)
  target_sources(driver PRIVATE ../world/machine_simulated.cpp)
else()
  target_sources(driver PRIVATE ../world/machine_real.cpp)
endif()
target_link_libraries(driver PRIVATE Highway::sort)

add_library(driver_json OBJECT point.cpp record.cpp)
target_link_libraries(driver_json PRIVATE nlohmann_json::nlohmann_json)
target_compile_definitions(driver_json PRIVATE TIDESORT_VERSION="${PROJECT_VERSION}")
if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  # It is never timed, and optimising it would double the time of the build.
  target_compile_options(driver_json PRIVATE -O0)
endif()

foreach(world IN LISTS worlds)
  add_executable(tidesort-bench-${world})
  target_link_libraries(tidesort-bench-${world} PRIVATE driver driver_json world_${world})
  install(TARGETS tidesort-bench-${world})
endforeach()

if(NOT TIDESORT_SIMULATE)
  add_executable(tidesort-peers peers.cpp inputs.cpp)
  target_link_libraries(tidesort-peers PRIVATE tidesort mpi Highway::sort)
endif()
