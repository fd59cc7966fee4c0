// A rank that runs out of memory at any point of a sort fails it on all ranks, or not at all.
#include <gtest/gtest.h>

#include <cstdio>
#include <cstdlib>
#include <new>

#include "tests/cluster.hpp"

namespace tidesort::test {
namespace {

constexpr std::uint64_t kAllLaterOnes = std::uint64_t{1} << 40;

struct Shortage {
  int rank;
  std::uint64_t skipped;
  std::uint64_t count;
};

// Collective. Returns whether an allocation failed.
bool sort_in_shortage(Cluster& cluster, const Problem& problem, const Bytes& right,
                      const Shortage& shortage) {
  const Bytes input = problem.my_input();
  Bytes array = input;
  array.resize(std::max(input.size(), right.size()));
  const std::size_t size = problem.item_bytes;
  tidesort_status status = TIDESORT_OK;
  bool failed = false;
  try {
    const bool mine = shortage.rank == world().rank();
    const FailingAllocations failing(shortage.skipped, mine ? shortage.count : 0);
    Context context(cluster, problem.options);
    const Items in{array.data(), input.size() / size, size};
    status = sort(context, {in, array.data(), right.size() / size, Key(&problem.key)}).status;
    failed = mine && failing.any_failed();
  } catch (const std::bad_alloc&) {
    // The other ranks would wait forever.
    std::fprintf(stderr, "allocation %zu of a sort threw\n", std::size_t{shortage.skipped});
    std::abort();
  }
  EXPECT_EQ(greatest_of_ranks(status), status);
  EXPECT_TRUE(status == TIDESORT_OK || status == TIDESORT_NO_MEMORY);
  const Bytes& expected = status == TIDESORT_OK ? right : input;
  EXPECT_TRUE(std::equal(expected.begin(), expected.end(), array.begin()));
  return greatest_of_ranks(failed ? 1 : 0) > 0;
}

void fail_each_allocation(Cluster& cluster, const Problem& problem, int rank) {
  const Bytes right = problem.my_output();
  for (const std::uint64_t count : {std::uint64_t{1}, kAllLaterOnes}) {
    Shortage shortage{rank, 0, count};
    for (;; ++shortage.skipped) {
      SCOPED_TRACE(shortage.skipped);
      if (!sort_in_shortage(cluster, problem, right, shortage)) break;
    }
    EXPECT_GT(shortage.skipped, 3);
  }
}

TEST(Memory, EachAllocationMayFailWithLevelsAndUnevenCounts) {
  for (const int levels : {1, 2, 3}) {
    SCOPED_TRACE(levels);
    Problem problem{levels == 1 ? 8U : 24U, {}, each_rank(300), {}, {}, {levels, 0, 0, {}, 0}};
    problem.key.columns = levels == 3 ? 2 : 1;
    if (levels > 1) {
      problem.out_count = each_rank(2);
      problem.out_count.back() += std::size_t{298} * world().size();
    }
    problem.fill(1);
    Cluster cluster([](int rank) { return rank / 3; }, TIDESORT_COMBINE_ON);
    cluster.wave_pieces = 3;
    fail_each_allocation(cluster, problem, levels == 2 ? world().size() - 1 : 0);
  }
}

TEST(Memory, EachAllocationMayFailWithThreads) {
  for (const std::size_t item_bytes : {8, 16}) {
    Problem problem{item_bytes, {}, each_rank(100), {}, {}, {2, 3, 0, {}, 0}};
    problem.in_count.front() = 140'000;
    problem.fill(2);
    Cluster cluster([](int rank) { return rank / 2; });
    fail_each_allocation(cluster, problem, 0);
  }
}

}  // namespace
}  // namespace tidesort::test
