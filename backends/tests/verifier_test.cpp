// The verifier passes a right output, and names each kind of wrong one.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <numeric>

#include "tests/order_problem.hpp"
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

tidesort_field field_of(int type, std::size_t bytes, bool descending, std::size_t offset = 0) {
  return {sizeof(tidesort_field), type, 0, bytes, descending ? 1 : 0, offset, nullptr, 0};
}

// The verdict on `values`, which lie on the ranks in turn, as the output of a sort by one field.
// Each is an item with its origin, which by default rises.
template <class Value>
std::string fault_in(int type, bool descending, const std::vector<Value>& values,
                     const std::vector<std::uint8_t>& origins = {0, 1, 2, 3, 4, 5, 6}) {
  constexpr std::size_t kSize = 1 + sizeof(Value);
  Bytes items;
  for (std::size_t at = 0; at < values.size(); ++at) {
    if (static_cast<int>(at * world().size() / values.size()) != world().rank()) continue;
    items.resize(items.size() + kSize, std::byte{origins[at]});
    std::memcpy(&items[items.size() - sizeof(Value)], &values[at], sizeof(Value));
  }
  const std::size_t count = items.size() / kSize;
  const tidesort_expectation expected{tidesort_digest_items(items.data(), count, kSize), count, 0,
                                      1};
  const tidesort_field field = field_of(type, sizeof(Value), descending, 1);
  std::array<char, TIDESORT_MESSAGE_BYTES> cause{};
  tidesort_verify_by(MPI_COMM_WORLD, items.data(), count, kSize, &field, 1, nullptr, nullptr,
                     &expected, cause.data());
  const std::string text = cause.data();
  return text.ends_with("out of order") ? "order" : text.ends_with("unstable") ? "unstable" : text;
}

template <class Real>
void expect_order_of_reals() {
  const Real nan = NAN;
  for (const bool down : {false, true}) {
    const Real first = down ? INFINITY : -INFINITY;
    EXPECT_EQ(fault_in<Real>(TIDESORT_FLOAT, down, {first, 0.0, -0.0, 0.0, -first, nan, -nan}), "");
    EXPECT_EQ(fault_in<Real>(TIDESORT_FLOAT, down, {-first, first}), "order");
    EXPECT_EQ(fault_in<Real>(TIDESORT_FLOAT, down, {-nan, first}), "order");
    EXPECT_EQ(fault_in<Real>(TIDESORT_FLOAT, down, {nan, -first}), "order");
    EXPECT_EQ(fault_in<Real>(TIDESORT_FLOAT, down, {-0.0, 0.0}, {1, 0}), "unstable");
    EXPECT_EQ(fault_in<Real>(TIDESORT_FLOAT, down, {0.0, -0.0}, {1, 0}), "unstable");
    EXPECT_EQ(fault_in<Real>(TIDESORT_FLOAT, down, {-nan, nan}, {1, 0}), "unstable");
  }
}

TEST(Verifier, KnowsTheOrderOfEachTypeInBothDirections) {
  expect_order_of_reals<float>();
  expect_order_of_reals<double>();
  expect_order_of_reals<long double>();
  using Name = std::array<std::uint8_t, 3>;
  const std::vector<Name> names{{1, 0, 9}, {1, 2, 0}, {0x80, 0, 0}};
  EXPECT_EQ(fault_in(TIDESORT_BYTES, false, names), "");
  EXPECT_EQ(fault_in(TIDESORT_BYTES, true, names), "order");
  EXPECT_EQ(fault_in(TIDESORT_UNSIGNED, true, names), "");
  EXPECT_EQ(fault_in(TIDESORT_UNSIGNED, false, names), "order");
  for (const bool down : {false, true}) {
    EXPECT_EQ(fault_in<std::int64_t>(TIDESORT_TIME, down, {5, INT64_MIN}), "");
    EXPECT_EQ(fault_in<std::int64_t>(TIDESORT_TIME, down, {INT64_MIN, 5}), "order");
    EXPECT_EQ(fault_in<std::int64_t>(TIDESORT_SIGNED, down, {INT64_MIN, 5}), down ? "order" : "");
  }
}

// Each item is a record and then its origin, so the serial order is the only right one.
TEST(Verifier, PassesOnlyTheSerialOrderOfRandomFields) {
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    OrderProblem problem = OrderProblem::random(seed, 12);
    problem.rule = TIDESORT_GIVEN_COUNTS;
    problem.together = false;
    std::size_t bytes = problem.record_bytes;
    const auto items_of = [&](const std::vector<std::size_t>& indices) {
      Bytes items(indices.size() * (bytes + 8));
      for (std::size_t at = 0; at < indices.size(); ++at) {
        std::memcpy(&items[at * (bytes + 8)], &problem.records[indices[at] * bytes], bytes);
        store<std::uint64_t>(&items[at * (bytes + 8) + bytes], indices[at]);
      }
      return items;
    };
    const std::vector<std::size_t> input = problem.my_input();
    const Counts counts = problem.given;
    const std::size_t count = counts[world().rank()];
    const tidesort_expectation expected{
        tidesort_digest_items(items_of(input).data(), input.size(), bytes + 8), count, bytes, 8};
    const auto copy = [](const void* item, void* key, void* arg) {
      std::memcpy(key, item, *static_cast<std::size_t*>(arg));
    };
    const auto verdict = [&](const std::vector<std::size_t>& all) {
      const auto first = all.begin() + std::reduce(counts.begin(), counts.begin() + world().rank());
      return tidesort_verify_by(MPI_COMM_WORLD, items_of({first, first + count}).data(), count,
                                bytes + 8, problem.fields.data(), problem.fields.size(),
                                seed % 3 == 0 ? +copy : nullptr, &bytes, &expected, nullptr);
    };
    problem.given.assign(counts.size(), 0);
    problem.given[world().rank()] = problem.records.size() / bytes;
    const std::vector<std::size_t> right = problem.my_output();
    EXPECT_EQ(verdict(right), TIDESORT_OK) << seed;
    // Swap two neighbours: anywhere, and where the first rank's items end.
    for (const std::size_t at : {seed * 7 % (right.size() + 1), counts[0]}) {
      if (at == 0 || at == right.size()) continue;
      std::vector<std::size_t> wrong = right;
      std::swap(wrong[at - 1], wrong[at]);
      EXPECT_EQ(verdict(wrong), TIDESORT_WRONG) << seed << " at " << at;
    }
  }
}

TEST(Verifier, WrongFieldsOnOneRankReachAll) {
  using Fields = std::vector<tidesort_field>;
  const tidesort_field good = field_of(TIDESORT_SIGNED, 8, true);
  const tidesort_expectation expected{};
  for (const Fields& wrong :
       {Fields{}, Fields{good, {}}, Fields(33, good), Fields{field_of(5, 8, false)},
        Fields{field_of(TIDESORT_SIGNED, 3, false)}, Fields{field_of(TIDESORT_TIME, 4, false)},
        Fields{good, field_of(TIDESORT_BYTES, 8, false, 1)},
        Fields{field_of(TIDESORT_BYTES, 8, false, SIZE_MAX)}}) {
    const Fields mine = world().rank() == world().size() - 1 ? wrong : Fields{good};
    EXPECT_EQ(tidesort_verify_by(MPI_COMM_WORLD, nullptr, 0, 8, mine.data(), mine.size(), nullptr,
                                 nullptr, &expected, nullptr),
              TIDESORT_BAD_ARGUMENT);
  }
}

}  // namespace
}  // namespace tidesort::test
