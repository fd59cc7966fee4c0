// What a caller of the library tells a sort about its network, and the making of a context.
#include <gtest/gtest.h>

#include <array>
#include <filesystem>
#include <limits>
#include <string>

#include "tests/allocation.hpp"
#include "tests/problem.hpp"
#include "tidesort.hpp"

namespace {
bool pretend_plain_init = false;
}

// MPI's profiling interface lets a test see the library as a caller of plain MPI_Init would.
extern "C" int MPI_Query_thread(int* provided) {
  const int result = PMPI_Query_thread(provided);
  if (pretend_plain_init) *provided = MPI_THREAD_SINGLE;
  return result;
}

namespace tidesort::test {
namespace {

// Sorts with the default network, except on the last rank.
void expect_status(const tidesort_network* on_last, tidesort_status status,
                   const std::string& cause) {
  tidesort_context* context = nullptr;
  EXPECT_EQ(tidesort_create(MPI_COMM_WORLD, nullptr, &context), TIDESORT_OK);
  if (world().rank() == world().size() - 1) tidesort_set_network(context, on_last);
  std::array<std::uint64_t, 2> items{2, 1};
  EXPECT_EQ(tidesort_sort(context, items.data(), 2, 8, nullptr), status);
  const std::string message = tidesort_message(context);
  EXPECT_NE(message.find(cause), std::string::npos) << message;
  tidesort_set_network(context, nullptr);
  EXPECT_EQ(tidesort_sort(context, items.data(), 2, 8, nullptr), TIDESORT_OK);
  tidesort_destroy(context);
}

TEST(LibraryNetwork, WrongValuesAndDisagreementReachAllRanks) {
  constexpr std::size_t kSize = sizeof(tidesort_network);
  const auto expect = [](tidesort_network network, tidesort_status status, const char* cause) {
    expect_status(&network, status, cause);
  };
  expect({0, 0, 0, 0}, TIDESORT_BAD_ARGUMENT, "the network's size is 0");
  expect({kSize, -1, 0, 0}, TIDESORT_BAD_ARGUMENT, "is -1 seconds");
  expect({kSize, 0, std::numeric_limits<double>::quiet_NaN(), 0}, TIDESORT_BAD_ARGUMENT, "nan");
  expect({kSize, 0, 0, 3}, TIDESORT_BAD_ARGUMENT, "combine is 3");
  if (world().size() == 1) return;
  expect({kSize, 0.5, 0, 0}, TIDESORT_MISMATCH, "message_seconds 0.5");
  expect({kSize, 0, 0, TIDESORT_COMBINE_OFF}, TIDESORT_MISMATCH, "combine off");
}

TEST(LibraryNetwork, StructsOfOtherVersionsWork) {
  struct {
    tidesort_network known;
    std::uint64_t added;
  } newer{{sizeof newer, 0, 0, 0}, 0};
  expect_status(&newer.known, TIDESORT_OK, "");
  newer.added = 1;
  expect_status(&newer.known, TIDESORT_BAD_ARGUMENT, "further ones must be zero");

  tidesort_network_stats older{offsetof(tidesort_network_stats, waves), 7, 7};
  tidesort_last_network_stats(nullptr, &older);
  EXPECT_EQ(older.combined_levels, 0);
  EXPECT_EQ(older.waves, 7);
}

TEST(LibraryNetwork, CppPassesCostsAndReadsCounts) {
  Sorter sorter(MPI_COMM_WORLD);
  sorter.set_network({0, 2e-6, 1e-10, TIDESORT_COMBINE_ON});
  std::array mine{-2 * world().rank(), -2 * world().rank() - 1};
  EXPECT_EQ(sorter.sort(std::span(mine)), TIDESORT_OK);
  EXPECT_EQ(mine[1], 2 * (world().rank() + 1 - world().size()));
  EXPECT_EQ(sorter.network_stats().combined_levels, 0) << "one node has nothing to combine";
  EXPECT_EQ(sorter.network_stats().waves, 1);
}

std::ptrdiff_t threads_running() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
}

TEST(LibraryNetwork, ASortStartsOnlyThreadsThatMpiAllows) {
  if (world().size() > 2) GTEST_SKIP() << "local work does not depend on the ranks";
  for (const bool plain : {true, false}) {
    // A sort's threads still exist when it releases its scratch.
    std::ptrdiff_t during = 0;
    const tidesort_allocator watcher{[](std::size_t bytes, void*) { return ::operator new(bytes); },
                                     [](void* block, std::size_t, void* arg) {
                                       *static_cast<std::ptrdiff_t*>(arg) = threads_running();
                                       ::operator delete(block);
                                     },
                                     &during};
    pretend_plain_init = plain;
    Sorter sorter(MPI_COMM_WORLD, {0, 3, 0, watcher, 0});
    Problem problem{8, {}, each_rank(200'000), {}, {}};
    problem.fill(1);
    const std::ptrdiff_t before = threads_running();
    const Sorting sorting = [&](std::byte* in, std::size_t count, std::byte*, std::size_t) {
      EXPECT_EQ(sorter.sort(std::span(reinterpret_cast<std::uint64_t*>(in), count)), TIDESORT_OK);
    };
    expect_sorts(problem, sorting, 0);
    EXPECT_EQ(during > before, !plain);
  }
}

TEST(LibraryNetwork, AContextThatOneRankCannotMakeFailsOnAll) {
  tidesort_context* context = nullptr;
  tidesort_status status = TIDESORT_OK;
  {
    const FailingAllocations failing(0, world().rank() == 0 ? 1 : 0);
    status = tidesort_create(MPI_COMM_WORLD, nullptr, &context);
  }
  EXPECT_EQ(status, TIDESORT_NO_MEMORY);
  EXPECT_EQ(context, nullptr);
}

}  // namespace
}  // namespace tidesort::test
