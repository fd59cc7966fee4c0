// The threads of a sort, with no MPI: ThreadSanitizer cannot see how an MPI library synchronises.
#include <gtest/gtest.h>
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

// These stand in for an OpenMP runtime that has one place for each of two cores.
namespace {
std::array<int, 2> the_places{};
}
extern "C" {
int omp_get_num_places() { return the_places.size(); }
int omp_get_place_num_procs(int /*place*/) { return 1; }
void omp_get_place_proc_ids(int place, int* ids) { *ids = the_places.at(place); }
}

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

TEST(Threads, WorkersUseAllPlacesOfOpenMP) {
  cpu_set_t all;
  sched_getaffinity(0, sizeof all, &all);
  if (CPU_COUNT(&all) < 2) GTEST_SKIP() << "there is only one core";
  for (int core = 0, found = 0; found < 2; ++core) {
    if (CPU_ISSET(core, &all)) the_places.at(found++) = core;
  }
  cpu_set_t one{};
  CPU_SET(the_places[0], &one);
  sched_setaffinity(0, sizeof one, &one);
  ThreadPool pool(2);
  pool.start(SIZE_MAX);
  std::array<int, 2> cores{};
  std::latch both(2);
  pool.run(2, [&](std::size_t task) {
    both.arrive_and_wait();
    cpu_set_t mine;
    sched_getaffinity(0, sizeof mine, &mine);
    cores.at(task) = CPU_COUNT(&mine);
  });
  sched_setaffinity(0, sizeof all, &all);
  EXPECT_EQ(cores[0] + cores[1], 3);
}

}  // namespace
}  // namespace tidesort::test
