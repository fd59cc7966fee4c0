// The world over MPI.
#include <mpi.h>

#include <algorithm>
#include <cstdio>
#include <stdexcept>

#include "baseline/baseline.hpp"
#include "sort/sort.hpp"
#include "transport/mpi.hpp"
#include "verify/mpi_fold.hpp"
#include "world/network_mpi.hpp"
#include "world/world.hpp"

namespace tidesort {
namespace {

std::string library_version() {
  std::vector<char> text(MPI_MAX_LIBRARY_VERSION_STRING);
  int length = 0;
  check_mpi(MPI_Get_library_version(text.data(), &length));
  std::string version(text.data());
  version = version.substr(0, version.find_first_of(",\n"));
  std::replace(version.begin(), version.end(), '\t', ' ');
  return version;
}

[[maybe_unused]] Backend backend_of(baseline::Sort* baseline_sort) {
  return [baseline_sort](const Call& call) {
    return baseline_sort(call.context, MPI_COMM_WORLD, call.args, call.in, call.sent);
  };
}

// The sort uses MPI_COMM_WORLD itself: under SimGrid, a duplicate costs every rank a table of all
// ranks.
World make_world() {
  World world{std::make_unique<MpiTransport>(MPI_COMM_WORLD),
              {},
              library_version(),
              processor_name(),
              mpi_fold(MPI_COMM_WORLD),
              [] { check_mpi(MPI_Barrier(MPI_COMM_WORLD)); },
              [](std::size_t bytes) { return std::make_unique<MpiNetwork>(bytes); }};
  world.backends["mpi"] = [](const Call& call) { return sort(call.context, call.args); };
#ifdef TIDESORT_BASELINES
#define TIDESORT_ADD(name, space, ...) world.backends[name] = backend_of(baseline::space::sort);
  TIDESORT_BASELINE_TABLE(TIDESORT_ADD)
#undef TIDESORT_ADD
#endif
  return world;
}

}  // namespace

int with_world(bool threaded, const std::function<int(World&)>& body) {
  int provided = 0;
  // Only a point with threads asks for them. In Open MPI they add a measured 0.1 us to a message.
  MPI_Init_thread(nullptr, nullptr, threaded ? MPI_THREAD_FUNNELED : MPI_THREAD_SINGLE, &provided);
  int status = 1;
  try {
    if (threaded && provided < MPI_THREAD_FUNNELED) {
      throw std::runtime_error("this MPI does not provide MPI_THREAD_FUNNELED, which threads need");
    }
    World world = make_world();
    status = body(world);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "tidesort: %s\n", error.what());
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  MPI_Finalize();
  return status;
}

}  // namespace tidesort
