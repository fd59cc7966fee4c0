// The world over OpenSHMEM.
#include <shmem.h>

#include <array>
#include <cstdio>
#include <stdexcept>

#include "sort/sort.hpp"
#include "transport/shmem.hpp"
#include "verify/shmem_fold.hpp"
#include "world/network_shmem.hpp"
#include "world/world.hpp"

namespace tidesort {
namespace {

std::string library_version() {
  std::array<char, SHMEM_MAX_NAME_LEN + 1> name{};
  int major = 0;
  int minor = 0;
  shmem_info_get_name(name.data());
  shmem_info_get_version(&major, &minor);
  std::string vendor = name.data();
#ifdef OSHMEM_MAJOR_VERSION
  vendor = "Open MPI v" + std::to_string(OSHMEM_MAJOR_VERSION) + "." +
           std::to_string(OSHMEM_MINOR_VERSION) + "." + std::to_string(OSHMEM_RELEASE_VERSION);
#endif
  return vendor + " (OpenSHMEM " + std::to_string(major) + "." + std::to_string(minor) + ")";
}

World make_world() {
  return {std::make_unique<ShmemTransport>(),
          {{"shmem", [](const Call& call) { return sort(call.context, call.args); }}},
          library_version(),
          host_name(),
          shmem_fold,
          shmem_barrier_all,
          [](std::size_t bytes) { return std::make_unique<ShmemNetwork>(bytes); }};
}

}  // namespace

int with_world(bool threaded, const std::function<int(World&)>& body) {
  int provided = SHMEM_THREAD_SINGLE;
  if (!threaded) {
    shmem_init();
  } else if (shmem_init_thread(SHMEM_THREAD_FUNNELED, &provided) != 0) {
    std::fputs("tidesort: error: shmem_init_thread failed\n", stderr);
    return 1;
  }
  int status = 1;
  // Its destructor is collective, so it must not run during unwinding.
  std::unique_ptr<World> world;
  try {
    if (threaded && provided < SHMEM_THREAD_FUNNELED) {
      throw std::runtime_error(
          "this OpenSHMEM does not provide SHMEM_THREAD_FUNNELED, which threads need");
    }
    world = std::make_unique<World>(make_world());
    status = body(*world);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "tidesort: %s\n", error.what());
    shmem_global_exit(1);
  }
  world.reset();
  shmem_finalize();
  return status;
}

}  // namespace tidesort
