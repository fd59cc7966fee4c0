// The verifier passes a right output, and names each kind of wrong one.
#include <gtest/gtest.h>

#include <array>

#include "tests/problem.hpp"
#include "tidesort_verify.h"

namespace tidesort::test {
namespace {

struct Item {
  float key;
  std::uint32_t origin;
  std::uint64_t payload;
};
using Output = std::vector<Item>;

// Odd ranks are empty. Keys come in pairs, and rise from below zero.
std::string fault_after(const std::function<void(Output&)>& corrupt, bool stable = true) {
  const int rank = world().rank();
  Output items;
  for (std::uint32_t origin = 2 * rank; rank % 2 == 0 && items.size() < 4; ++origin) {
    items.push_back({static_cast<float>(origin >> 1) - 3, origin, 100});
  }
  const tidesort_expectation expected{tidesort_digest_items(items.data(), items.size(), 16),
                                      items.size(), 4, stable ? 4U : 0U};
  if (rank == 0) corrupt(items);
  const tidesort_key key{TIDESORT_FLOAT, 0, 4, 1, 0, nullptr, nullptr};
  std::array<char, TIDESORT_MESSAGE_BYTES> cause{};
  const tidesort_status status = tidesort_verify(MPI_COMM_WORLD, items.data(), items.size(), 16,
                                                 &key, &expected, cause.data());
  EXPECT_EQ(status, cause[0] == 0 ? TIDESORT_OK : TIDESORT_WRONG);
  return cause.data();
}

TEST(Verifier, NamesEachFault) {
  const std::string changed = "the items that came out are not those that went in";
  EXPECT_EQ(fault_after([](Output&) {}), "");
  EXPECT_EQ(fault_after([](Output& items) { std::swap(items[1], items[2]); }),
            "items 1 and 2 of rank 0 are out of order");
  EXPECT_EQ(fault_after([](Output& items) { items.pop_back(); }),
            "rank 0 has 3 items, but asked for 4");
  EXPECT_EQ(fault_after([](Output& items) { items[1] = items[0]; }, false), changed);
  // A plain sum of the items would miss this one.
  EXPECT_EQ(fault_after([](Output& items) { ++items[0].payload, --items[1].payload; }), changed);
  if (world().size() > 2) {
    EXPECT_EQ(fault_after([](Output& items) { items[3].key = 1e9; }),
              "the last item of rank 0 and the first of rank 2 are out of order");
  }
}

TEST(Verifier, StabilityIsAnOption) {
  const auto swap_equal = [](Output& items) { std::swap(items[0], items[1]); };
  EXPECT_NE(fault_after(swap_equal).find("unstable"), std::string::npos);
  EXPECT_EQ(fault_after(swap_equal, false), "");
}

TEST(Verifier, AWrongArgumentOnOneRankReachesAll) {
  const tidesort_expectation expected{};
  EXPECT_EQ(tidesort_verify(MPI_COMM_WORLD, nullptr, 0, world().rank() == 0 ? 4 : 8, nullptr,
                            &expected, nullptr),
            TIDESORT_BAD_ARGUMENT);
}

}  // namespace
}  // namespace tidesort::test
