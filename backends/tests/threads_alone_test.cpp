// The threads of a sort, with no MPI: ThreadSanitizer cannot see how an MPI library synchronises.
#include <gtest/gtest.h>
#include <omp.h>
#include <sched.h>

#include <algorithm>
#include <array>
#include <latch>
#include <vector>

#include "sort/finish.hpp"
#include "sort/partition.hpp"
#include "sort/scramble.hpp"
#include "sort/sort.hpp"
#include "transport/solo.hpp"

namespace tidesort::test {
namespace {

using Pair = std::array<Word, 2>;  // A key, and the item's first position.

constexpr std::size_t kPairs = 40000;

std::vector<Pair> pairs_with(int key_bits) {
  std::vector<Pair> pairs(kPairs);
  for (Word at = 0; at < kPairs; ++at) pairs[at] = {scramble(at) >> (64 - key_bits) >> at % 3, at};
  return pairs;
}

SortArgs in_place(std::vector<Pair>& pairs) {
  auto* items = reinterpret_cast<std::byte*>(pairs.data());
  return {{items, pairs.size(), sizeof(Pair)}, items, pairs.size(), Key(nullptr)};
}

TEST(Threads, SortOnOneRank) {
  for (const int key_bits : {2, 12, 64}) {
    std::vector<Pair> pairs = pairs_with(key_bits);
    SoloTransport transport;
    Context context(transport, {0, 4, 0, {}, 0});
    EXPECT_EQ(sort(context, in_place(pairs)).message, "");
    EXPECT_EQ(context.pool.threads(), 4);
    EXPECT_TRUE(std::ranges::is_sorted(pairs));
  }
}

// The pieces are consecutive parts of the input, each in the order of its keys.
TEST(Threads, FinishPiecesThatArrived) {
  std::vector<Pair> pairs = pairs_with(20);
  std::vector<Pair> scratch(kPairs);
  const SortArgs args = in_place(pairs);
  SoloTransport transport;
  Context context(transport, {0, 4, 0, {}, 0});
  Partition partition(context, args, reinterpret_cast<std::byte*>(scratch.data()), kPairs);
  partition.reserve(kPairs);
  partition.scatter_alone(args.in);
  const std::array<std::size_t, 4> pieces{0, 100, kPairs / 2, kPairs};
  for (std::size_t piece = 0; piece + 1 < pieces.size(); ++piece) {
    std::sort(pairs.data() + pieces.at(piece), pairs.data() + pieces.at(piece + 1));
  }
  finish(context, args, partition, pieces);
  EXPECT_TRUE(std::ranges::is_sorted(pairs));
}

int cores_of_this_thread() {
  cpu_set_t cores;
  sched_getaffinity(0, sizeof cores, &cores);
  return CPU_COUNT(&cores);
}

// This is an OpenMP program, which CTest starts with OMP_PROC_BIND=true.
TEST(Threads, WorkersUseAllPlacesOfOpenMP) {
  ASSERT_NE(omp_get_proc_bind(), omp_proc_bind_false);
#pragma omp parallel num_threads(2)
  sched_yield();
  const int bound = cores_of_this_thread();
  int all = 0;
  for (int place = 0; place < omp_get_num_places(); ++place) all += omp_get_place_num_procs(place);
  if (all == bound) GTEST_SKIP() << "there is only one place";

  ThreadPool pool(bound + 1);
  pool.start(SIZE_MAX);
  std::vector<int> cores(pool.threads());
  std::latch together(bound + 1);
  pool.run(cores.size(), [&](std::size_t task) {
    together.arrive_and_wait();
    cores.at(task) = cores_of_this_thread();
  });
  EXPECT_EQ(std::ranges::count(cores, all), bound);
  EXPECT_EQ(cores_of_this_thread(), bound);
}

}  // namespace
}  // namespace tidesort::test
