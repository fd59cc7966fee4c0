// Orders and keys of several fields, in C and C++, through the shared library.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <string>

#include "mpsort.h"
#include "tests/cluster.hpp"
#include "tests/order_problem.hpp"
#include "tidesort.hpp"

namespace tidesort::test {
namespace {

// A context, and the order that it made last.
struct Ordering {
  explicit Ordering(int levels = 0, int threads = 0) {
    const tidesort_options options{levels, threads, 0, {}, 0};
    EXPECT_EQ(tidesort_create(MPI_COMM_WORLD, &options, &context), TIDESORT_OK);
  }
  ~Ordering() {
    tidesort_destroy(context);
    tidesort_order_destroy(order);
  }

  tidesort_status make(const OrderCall& call) {
    tidesort_order_destroy(order);
    return tidesort_order_create(context, call.fields.data(), call.fields.size(), call.count,
                                 &call.cuts, &order);
  }

  void expect_right(const OrderProblem& problem, std::size_t item_bytes, bool in_place) const {
    expect_moves(
        problem, item_bytes, in_place,
        [&](bool undo, auto* in, auto count, auto* out, auto out_count) {
          const auto move = undo ? tidesort_order_undo : tidesort_order_apply;
          EXPECT_EQ(move(context, order, in, count, out, out_count, item_bytes), TIDESORT_OK)
              << tidesort_message(context);
        });
  }

  void expect_error(tidesort_status status, tidesort_status right, const std::string& cause) const {
    const std::string message = tidesort_message(context);
    EXPECT_EQ(status, right) << cause;
    EXPECT_NE(message.find(cause), std::string::npos) << message;
    const std::uint64_t hash = std::hash<std::string>{}(message);
    EXPECT_EQ(greatest_of_ranks(hash), hash);
  }

  tidesort_context* context = nullptr;
  tidesort_order* order = nullptr;
};

// Each rank has `count` distinct keys of 8 bytes, with weights of 1.
OrderProblem plain_keys(std::size_t count, int rule = TIDESORT_SAME_COUNTS) {
  OrderProblem problem;
  problem.fields = {{sizeof(tidesort_field), TIDESORT_UNSIGNED, 0, 8, 0, 0, nullptr, 0}};
  problem.record_bytes = 8;
  problem.in_count = problem.given = each_rank(count);
  std::vector<std::size_t> all(count * world().size());
  std::iota(all.begin(), all.end(), 0);
  problem.records = items_at(all, 8);
  problem.weights.assign(all.size(), 1);
  problem.rule = rule;
  return problem;
}

bool is_last_rank() { return world().rank() + 1 == world().size(); }

TEST(Order, RandomCasesMatchASerialSort) {
  constexpr std::array<std::size_t, 6> kSizes{8, 1, 12, 3, 56, 4};
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    const OrderProblem problem = OrderProblem::random(seed, seed % 15 == 0  ? 1500
                                                            : seed % 3 == 0 ? 3
                                                                            : 40);
    Ordering ordering(problem.levels);
    EXPECT_EQ(ordering.make({problem, seed % 5 == 0}), TIDESORT_OK)
        << tidesort_message(ordering.context);
    ordering.expect_right(problem, kSizes.at(seed / 2 % kSizes.size()), seed % 2 == 0);
  }
}

TEST(Order, RecordsSortByRandomFields) {
  for (std::uint64_t seed = 100; seed < 140; ++seed) {
    SCOPED_TRACE(seed);
    OrderProblem problem = OrderProblem::random(seed, seed % 8 == 0 ? 1500 : 40);
    problem.rule = TIDESORT_GIVEN_COUNTS;
    problem.together = false;
    const OrderCall call(problem, false);
    std::size_t size = problem.record_bytes;
    const auto copy = [](const void* item, void* key, void* bytes) {
      std::memcpy(key, item, *static_cast<std::size_t*>(bytes));
    };
    Bytes out(call.cuts.out_count * size);
    EXPECT_EQ(tidesort_sort_by(Ordering(problem.levels).context, call.records.data(), call.count,
                               out.data(), call.cuts.out_count, size, call.fields.data(),
                               call.fields.size(), seed % 3 == 0 ? +copy : nullptr, &size),
              TIDESORT_OK);
    EXPECT_TRUE(out == problem.records_at(problem.my_output()));
  }
}

TEST(Order, MovesLongItemsAndUsesThreads) {
  if (world().size() > 4) GTEST_SKIP();
  Ordering ordering(2, 3);
  for (const auto& [count, item_bytes] :
       {std::pair{1, TIDESORT_MAX_ITEM_BYTES + 8}, {25'000, 16}}) {
    OrderProblem problem = plain_keys(count, TIDESORT_EQUAL_WEIGHTS);
    problem.weights[0] = count;
    EXPECT_EQ(ordering.make({problem, false}), TIDESORT_OK);
    ordering.expect_right(problem, item_bytes, false);
  }
}

TEST(Order, ARanksWeightIsWithinTheHeaviestOfTheMean) {
  std::mt19937_64 random(world().rank());
  std::vector<float> keys(500 * (world().rank() % 3) + 1);
  std::vector<double> weights;
  for (float& key : keys) {
    key = std::uniform_real_distribution<float>()(random);
    weights.push_back(0.1 * key * key);
  }
  std::vector<std::size_t> counts;
  for (const int levels : {1, 2, 3}) {
    Sorter sorter(MPI_COMM_WORLD, {levels, 0, 0, {}, 0});
    const Order order = sorter.order(keys, {.weights = weights});
    std::vector<double> mine(order.count());
    EXPECT_EQ(order.apply(weights, mine), TIDESORT_OK);
    const double sum = std::reduce(mine.begin(), mine.end());
    double total = 0;
    MPI_Allreduce(&sum, &total, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    EXPECT_NEAR(sum, total / world().size(), 0.1);
    counts.push_back(order.count());
  }
  EXPECT_EQ(counts, std::vector(3, counts[0]));
}

TEST(Order, NeedsScratchForOneArray) {
  constexpr std::size_t kCount = 40'000;
  constexpr std::size_t kTables = 400 << 10;
  if (world().size() > 4) GTEST_SKIP();
  Ordering ordering(1);
  EXPECT_EQ(ordering.make({plain_keys(kCount), false}), TIDESORT_OK);
  EXPECT_GE(tidesort_last_stats(ordering.context).extra_bytes, 28 * kCount);
  EXPECT_LE(tidesort_last_stats(ordering.context).extra_bytes, 28 * kCount + kTables);
  Bytes items(40 * kCount);
  for (const auto move : {tidesort_order_apply, tidesort_order_undo}) {
    EXPECT_EQ(
        move(ordering.context, ordering.order, items.data(), kCount, items.data(), kCount, 40),
        TIDESORT_OK);
    EXPECT_LE(tidesort_last_stats(ordering.context).extra_bytes, items.size() + kTables);
  }
}

TEST(Order, AWrongKeyOrRuleOnOneRankFailsOnAll) {
  using Spoil = void (*)(OrderCall&);
  const std::vector<std::pair<const char*, Spoil>> cases{
      {"the key has no fields", [](OrderCall& call) { call.fields.clear(); }},
      {"field 0 has the size 0", [](OrderCall& call) { call.fields[0].size = 0; }},
      {"field 0 has the type 5", [](OrderCall& call) { call.fields[0].type = 5; }},
      {"field 0 has 257 bytes", [](OrderCall& call) { call.fields[0].bytes = 257; }},
      {"over 32 columns", [](OrderCall& call) { call.fields.resize(33, call.fields[0]); }},
      {"no array of 5 values", [](OrderCall& call) { call.fields[0].values = nullptr; }},
      {"keys are too many", [](OrderCall& call) { call.count = -1; }},
      {"the cuts have the size 8", [](OrderCall& call) { call.cuts.size = 8; }},
      {"the rule is 3", [](OrderCall& call) { call.cuts.rule = 3; }},
      {"there are weights", [](OrderCall& call) { call.cuts.rule = TIDESORT_SAME_COUNTS; }},
      {"out_count is 5", [](OrderCall& call) { call.cuts.out_count = 5; }},
      {"no array of 5 weights", [](OrderCall& call) { call.cuts.weights = nullptr; }},
      {"weight 3 is -1", [](OrderCall& call) { call.weights[3] = -1; }},
      {"weight 4 is inf", [](OrderCall& call) { call.weights[4] = HUGE_VAL; }},
      {"weight 0 is nan", [](OrderCall& call) { call.weights[0] = std::nan(""); }}};
  Ordering ordering;
  for (const auto& [cause, spoil] : cases) {
    OrderCall call(plain_keys(5, TIDESORT_EQUAL_WEIGHTS), false);
    call.weights[1] = -0.0;
    if (is_last_rank()) spoil(call);
    ordering.expect_error(ordering.make(call), TIDESORT_BAD_ARGUMENT, cause);
    EXPECT_EQ(ordering.order, nullptr);
  }
  OrderCall call(plain_keys(5, TIDESORT_GIVEN_COUNTS), false);
  call.fields[0].offset = is_last_rank() ? 1 : 0;
  ordering.expect_error(
      tidesort_sort_by(ordering.context, call.records.data(), 5, call.records.data(), 5, 8,
                       call.fields.data(), 1, nullptr, nullptr),
      TIDESORT_BAD_ARGUMENT, "at offset 1 does not fit in 8 bytes");
  call.cuts.out_count = 6;
  ordering.expect_error(ordering.make(call), TIDESORT_MISMATCH, "but ask for");
  if (world().size() == 1) return;
  call.fields[0].descending = is_last_rank() ? 1 : 0;
  ordering.expect_error(ordering.make(call), TIDESORT_MISMATCH, "descending uint64");
  call.fields[0].descending = 0;
  call.cuts.together = is_last_rank() ? 1 : 0;
  ordering.expect_error(ordering.make(call), TIDESORT_MISMATCH, "together");
}

TEST(Order, AWrongMoveOnOneRankFailsOnAll) {
  const OrderCall call(plain_keys(5), false);
  Ordering ordering;
  Ordering other;
  EXPECT_EQ(ordering.make(call), TIDESORT_OK);
  EXPECT_EQ(other.make(call), TIDESORT_OK);
  Bytes items = call.records;
  const auto expect_refused = [&](const tidesort_order* order, std::size_t count, std::size_t size,
                                  tidesort_status status, const char* cause) {
    const bool last = is_last_rank();
    ordering.expect_error(
        tidesort_order_apply(ordering.context, last ? order : ordering.order, items.data(),
                             last ? count : 5, items.data(), 5, last ? size : 8),
        status, cause);
    EXPECT_EQ(items, call.records);
  };
  expect_refused(nullptr, 5, 8, TIDESORT_BAD_ARGUMENT, "a null pointer");
  expect_refused(other.order, 5, 8, TIDESORT_BAD_ARGUMENT, "of another context");
  expect_refused(ordering.order, 4, 8, TIDESORT_BAD_ARGUMENT, "have 4 and 5 items");
  expect_refused(ordering.order, 5, 0, TIDESORT_BAD_ARGUMENT, "an item has 0 bytes");
  if (world().size() == 1) return;
  expect_refused(ordering.order, 5, 4, TIDESORT_MISMATCH, "4-byte items to apply order 1");
  tidesort_order* first = std::exchange(ordering.order, nullptr);
  EXPECT_EQ(ordering.make(call), TIDESORT_OK);
  expect_refused(first, 5, 8, TIDESORT_MISMATCH, "to apply order 2");
  tidesort_order_destroy(first);
}

TEST(Order, StructsFromANewerHeaderWorkWhileTheirNewFieldsAreZero) {
  struct Longer {
    tidesort_field known;
    std::int64_t added;
  };
  const OrderProblem problem = plain_keys(9);
  const OrderCall call(problem, false);
  std::array fields{Longer{call.fields[0], 0}, Longer{call.fields[0], 0}};
  for (Longer& field : fields) field.known.size = sizeof field;
  Ordering ordering;
  const auto make = [&] {
    return tidesort_order_create(ordering.context, &fields[0].known, 2, 9, nullptr,
                                 &ordering.order);
  };
  fields[1].added = 1;
  ordering.expect_error(make(), TIDESORT_BAD_ARGUMENT, "field 1 has the size");
  fields[1].added = 0;
  EXPECT_EQ(make(), TIDESORT_OK);
  ordering.expect_right(problem, 8, false);
}

// Collective. Fails each allocation of `call` in turn, on the last rank.
void fail_each_allocation_of(const std::function<tidesort_status()>& call,
                             const std::function<void(bool)>& check) {
  for (const std::uint64_t count : {std::uint64_t{1}, std::uint64_t{1} << 40}) {
    std::uint64_t skipped = 0;
    for (bool failed = true; failed; ++skipped) {
      std::optional<FailingAllocations> failing(std::in_place, skipped, is_last_rank() ? count : 0);
      const tidesort_status status = call();
      failed = is_last_rank() && failing->any_failed();
      failing.reset();
      failed = greatest_of_ranks(failed ? 1 : 0) > 0;
      EXPECT_EQ(greatest_of_ranks(status), status) << skipped;
      EXPECT_TRUE(status == TIDESORT_OK || (failed && status == TIDESORT_NO_MEMORY)) << skipped;
      check(status == TIDESORT_OK);
    }
    EXPECT_GT(skipped, 3);
  }
}

TEST(Order, EachAllocationMayFail) {
  if (world().size() > 4) GTEST_SKIP();
  OrderProblem problem = plain_keys(20, TIDESORT_EQUAL_WEIGHTS);
  problem.together = true;
  problem.weights[0] = 9;
  const OrderCall call(problem, false);
  const std::array arrays{items_at(problem.my_input(), 8), items_at(problem.my_output(), 8)};
  Ordering ordering(2);
  fail_each_allocation_of([&] { return ordering.make(call); },
                          [&](bool made) {
                            EXPECT_EQ(tidesort_order_count(ordering.order),
                                      made ? arrays[1].size() / 8 : 0);
                          });
  for (const int undo : {0, 1}) {
    const Bytes& input = arrays.at(undo);
    const Bytes& right = arrays.at(1 - undo);
    Bytes items(std::max(input.size(), right.size()));
    fail_each_allocation_of(
        [&] {
          std::ranges::copy(input, items.begin());
          return (undo != 0 ? tidesort_order_undo : tidesort_order_apply)(
              ordering.context, ordering.order, items.data(), input.size() / 8, items.data(),
              right.size() / 8, 8);
        },
        [&](bool moved) {
          const Bytes& expected = moved ? right : input;
          EXPECT_TRUE(std::equal(expected.begin(), expected.end(), items.begin()));
        });
  }
}

struct Galaxy {
  std::array<std::int16_t, 2> cell;
  char name[3];
  float mass;
  int id;
};

TEST(Order, CppTakesTuplesAndRanges) {
  constexpr int kCount = 50;
  std::mt19937 random(1);
  std::vector<Galaxy> all;
  for (int id = 0; id < kCount * world().size(); ++id) {
    const auto few = [&] { return static_cast<std::int16_t>(random() % 3 - 1); };
    all.push_back({{few(), few()},
                   {static_cast<char>('b' + few()), static_cast<char>('b' + few()), 0},
                   0.5F * few(),
                   id});
  }
  const auto my_part = [&] {
    return std::vector(&all[kCount * world().rank()], &all[kCount * world().rank()] + kCount);
  };
  const std::vector mine = my_part();
  std::ranges::stable_sort(all, {}, [](const Galaxy& g) {
    return std::tuple(std::string(g.name), -g.mass, g.cell[1], g.cell[0]);
  });
  const std::vector right = my_part();
  const auto same = [](const auto& a, const auto& b) {
    return std::ranges::equal(a, b, {}, &Galaxy::id, &Galaxy::id);
  };

  Sorter sorter(MPI_COMM_WORLD);
  const auto expect_sorts_by = [&](auto key) {
    std::vector galaxies = mine;
    EXPECT_EQ(sorter.sort(galaxies, key), TIDESORT_OK);
    EXPECT_TRUE(same(galaxies, right));
  };
  expect_sorts_by(std::tuple{byte_string(&Galaxy::name), descending(&Galaxy::mass), &Galaxy::cell});
  expect_sorts_by([](const Galaxy& g) {
    return std::tuple{byte_string(g.name), descending(g.mass), g.cell};
  });
  expect_sorts_by(std::pair{descending(std::pair{descending(byte_string(&Galaxy::name)),
                                                 [](const Galaxy& g) { return 2.0 * g.mass; }}),
                            &Galaxy::cell});

  std::vector<std::array<char, 2>> names;
  std::vector<float> masses;
  std::vector<std::array<std::int16_t, 2>> cells;
  for (const Galaxy& galaxy : mine) {
    names.push_back({galaxy.name[0], galaxy.name[1]});
    masses.push_back(galaxy.mass);
    cells.push_back(galaxy.cell);
  }
  const Order order =
      sorter.order(std::forward_as_tuple(byte_string(names), descending(masses), cells));
  std::array<Galaxy, kCount> moved{};
  EXPECT_EQ(order.apply(mine, moved), TIDESORT_OK);
  EXPECT_TRUE(same(moved, right));
  EXPECT_EQ(order.undo(moved, std::span(moved)), TIDESORT_OK);
  EXPECT_TRUE(same(moved, mine));
  EXPECT_EQ(sorter.sort_into(right, moved, &Galaxy::id), TIDESORT_OK);
  EXPECT_TRUE(same(moved, mine));

  if (is_last_rank()) masses.pop_back();
  const Order failed = sorter.order(std::tie(cells, masses));
  EXPECT_EQ(failed.status(), TIDESORT_BAD_ARGUMENT);
  EXPECT_EQ(failed.apply(mine, moved), TIDESORT_BAD_ARGUMENT);
}

template <class Integer>
void expect_bare_keys_descend() {
  constexpr std::size_t kCount = 700;
  std::vector<Integer> all(kCount * world().size());
  std::ranges::generate(all, std::mt19937_64(3));
  const std::span part = std::span(all).subspan(kCount * world().rank(), kCount);
  std::vector keys(part.begin(), part.end());
  EXPECT_EQ(Sorter(MPI_COMM_WORLD).sort(keys, descending(std::identity{})), TIDESORT_OK);
  std::sort(all.rbegin(), all.rend());
  EXPECT_TRUE(std::ranges::equal(keys, part)) << sizeof(Integer);
}

TEST(Order, BareKeysDescend) {
  expect_bare_keys_descend<std::int8_t>();
  expect_bare_keys_descend<std::uint16_t>();
  expect_bare_keys_descend<std::int32_t>();
  expect_bare_keys_descend<std::int64_t>();
}

TEST(Order, MpsortOmpSortsOneRanksItems) {
  std::array<std::uint8_t, 4> items{9, 2, 7, 1};
  mpsort_omp(
      items.data(), 4, 1, [](const void* item, void* key, void*) { std::memcpy(key, item, 1); }, 1,
      nullptr);
  EXPECT_EQ(items, (std::array<std::uint8_t, 4>{1, 2, 7, 9}));
}

}  // namespace
}  // namespace tidesort::test
