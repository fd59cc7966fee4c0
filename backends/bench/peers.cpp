// Two more entries for `make race`. Prints the seconds of each sort but the first, a warm-up.
//
//   floor     the shared library on each rank's own items alone, on all ranks at once
//   callback  the shared library through mpsort.h, as a C caller uses it
#include <cstdio>
#include <cstring>
#include <string>
#include <vector>

#include "bench/inputs.hpp"
#include "mpsort.h"
#include "tidesort.h"
#include "tidesort_verify.h"
#include "transport/mpi_call.hpp"

namespace tidesort::bench {
namespace {

void copy_key(const void* item, void* key, void* words) {
  for (std::size_t word = 0; word < *static_cast<std::size_t*>(words); ++word) {
    static_cast<std::uint64_t*>(key)[word] = static_cast<const std::uint64_t*>(item)[word];
  }
}

bool time_once(const Point& point, std::vector<std::uint64_t>& items, double& seconds) {
  const bool floor = point.backend == "floor";
  const std::size_t count = point.items_per_rank;
  std::size_t words = point.key_bytes / 8;
  const int rank = rank_in(MPI_COMM_WORLD);
  make_input(point, rank, counts_of(point, rank), reinterpret_cast<std::byte*>(items.data()));
  const tidesort_expectation expected{tidesort_digest_items(items.data(), count, point.item_bytes),
                                      count, point.key_bytes, origin_bytes(point)};
  const tidesort_key key{TIDESORT_UNSIGNED, 0, 8, words, 0, nullptr, nullptr};
  tidesort_context* alone = nullptr;
  if (tidesort_create(MPI_COMM_SELF, nullptr, &alone) != TIDESORT_OK) return false;
  check_mpi(MPI_Barrier(MPI_COMM_WORLD));
  const double start = MPI_Wtime();
  if (floor) {
    tidesort_sort(alone, items.data(), count, point.item_bytes, &key);
    // Ranks that share a core start at different times. As in a sort of all their items, the time
    // must run until the last has finished.
    check_mpi(MPI_Barrier(MPI_COMM_WORLD));
  } else {
    mpsort_mpi(items.data(), count, point.item_bytes, copy_key, point.key_bytes, &words,
               MPI_COMM_WORLD);
  }
  seconds = MPI_Wtime() - start;
  check_mpi(MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD));
  tidesort_destroy(alone);
  return tidesort_verify(floor ? MPI_COMM_SELF : MPI_COMM_WORLD, items.data(), count,
                         point.item_bytes, &key, &expected, nullptr) == TIDESORT_OK;
}

}  // namespace
}  // namespace tidesort::bench

int main(int argc, char** argv) {
  if (argc != 6) {
    std::fputs("usage: tidesort-peers floor|callback ITEMS ITEM_BYTES KEY_BYTES REPEATS\n", stderr);
    return 2;
  }
  MPI_Init(&argc, &argv);
  tidesort::bench::Point point{};
  point.backend = argv[1];
  point.ranks = tidesort::size_of(MPI_COMM_WORLD);
  point.items_per_rank = std::stoull(argv[2]);
  point.item_bytes = std::stoull(argv[3]);
  point.key_bytes = std::stoull(argv[4]);
  point.input = "uniform";
  point.seed = 1;
  std::vector<std::uint64_t> items((point.items_per_rank * point.item_bytes + 7) / 8);
  for (int repeat = 0; repeat < std::stoi(argv[5]); ++repeat) {
    double seconds = 0;
    if (!tidesort::bench::time_once(point, items, seconds)) {
      std::fputs("the output is wrong\n", stderr);
      MPI_Abort(MPI_COMM_WORLD, 1);
    }
    if (repeat > 0 && tidesort::rank_in(MPI_COMM_WORLD) == 0) std::printf("total %.9f\n", seconds);
  }
  MPI_Finalize();
  return 0;
}
