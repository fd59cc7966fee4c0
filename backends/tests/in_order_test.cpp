// Items that are in order, or nearly: which skip the algorithm, and which must not.
#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "tests/cluster.hpp"

namespace tidesort::test {
namespace {

constexpr std::size_t kItems = tuning::kPreviewItems + 100;

const tidesort_stats& last_sort() { return world().transport->stats; }

// Each level has at least one wave.
bool ran_a_level() { return world().transport->network_stats.waves > 0; }

// Collective. Sorts once, checks the output, and returns whether the algorithm ran.
bool runs_the_algorithm(const Problem& problem) {
  expect_sorts(problem, [&](auto* in, auto count, auto* out, auto out_count) {
    Context context(*world().transport, problem.options);
    const SortArgs args{{in, count, problem.item_bytes}, out, out_count, Key(&problem.key)};
    EXPECT_EQ(sort(context, args).message, "");
    EXPECT_EQ(context.phase_ends().size(), kPhaseNames.size());
  });
  return ran_a_level();
}

// The key has two words, of which the upper one changes at every third item.
Problem rising(Counts counts) {
  Problem problem{24, {0, 0, 8, 2, 0, nullptr, nullptr}, std::move(counts), {}, {}};
  problem.options.levels = 1;
  problem.fill(1, [](std::size_t index, std::byte* item) {
    store(item, Word{index % 3});
    store(item + 8, Word{index / 3});
  });
  return problem;
}

Problem with_swap_before(Problem problem, std::size_t index) {
  std::byte* item = &problem.items[index * problem.item_bytes];
  std::swap_ranges(item - problem.item_bytes, item, item);
  return problem;
}

TEST(InOrder, OneInversionAnywhereIsFound) {
  Counts counts = each_rank(kItems);
  for (std::size_t rank = 1; rank < counts.size(); ++rank) {
    if (rank % 4 != 0) counts[rank] = rank % 4 == 3 ? 1 : 0;
  }
  counts.back() = kItems;
  const Problem problem = rising(counts);
  EXPECT_FALSE(runs_the_algorithm(problem));
  Counts places{1, tuning::kPreviewItems - 1, tuning::kPreviewItems};
  std::partial_sum(counts.begin(), counts.end(), std::back_inserter(places));
  --places.back();
  for (const std::size_t place : places) {
    EXPECT_TRUE(runs_the_algorithm(with_swap_before(problem, place))) << place;
  }
}

TEST(InOrder, ThreadsFindAnInversionBetweenTheirChunks) {
  if (world().size() > 2) GTEST_SKIP() << "local work does not depend on the ranks";
  const std::size_t chunk = tuning::kBytesPerThreadChunk / 24 + 1;
  Problem problem = rising(each_rank(3 * chunk));
  problem.options.threads = 3;
  problem.out_count = problem.in_count;
  EXPECT_FALSE(runs_the_algorithm(problem));
  for (const std::size_t place : {chunk, 2 * chunk}) {
    EXPECT_TRUE(runs_the_algorithm(with_swap_before(problem, place))) << place;
  }
}

void copy_start(const void* item, void* key, void* /*arg*/) { std::memcpy(key, item, 16); }

// The keys are drawn from few bytes, so that they tie, and have NaNs and zeros of both signs.
TEST(InOrder, TheOutputOfASortIsInOrderForEveryKindOfKey) {
  std::mt19937_64 random(world().size());
  for (std::size_t kind = 0; kind < 32; ++kind) {
    SCOPED_TRACE(kind);
    const int type =
        std::array<int, 4>{TIDESORT_UNSIGNED, TIDESORT_SIGNED, TIDESORT_FLOAT, TIDESORT_TIME}.at(
            kind % 4);
    const std::size_t bytes = type == TIDESORT_TIME ? 8 : std::size_t{2} << random() % 3;
    const int big_endian = static_cast<int>(random() % 2);
    const std::array<tidesort_field, 2> fields{
        {{sizeof(tidesort_field), type, big_endian, bytes, kind / 4 % 2 == 1, 0, nullptr, 0},
         {sizeof(tidesort_field), TIDESORT_BYTES, 0, 3, 0, 8, nullptr, 0}}};
    const Key key(fields.data(), 1 + kind / 8 % 2, kind / 16 == 1 ? copy_start : nullptr, nullptr);
    Problem problem{19, {}, each_rank(200), {}, {}};
    problem.fill(kind, [&](auto, std::byte* item) {
      for (std::byte& each : std::span(item, 11)) {
        each = std::byte{std::array<std::uint8_t, 4>{0, 0, 0x80, 0xff}.at(random() % 4)};
      }
    });
    Bytes items = problem.my_input();
    const SortArgs args{{items.data(), 200, 19}, items.data(), 200, key};
    for (const bool again : {false, true}) {
      const Bytes before(items.begin(), items.end());
      Context context(*world().transport, {});
      EXPECT_EQ(sort(context, args).message, "");
      EXPECT_NE(ran_a_level(), again);
      EXPECT_EQ(items == before, again);
    }
  }
}

TEST(InOrder, TheOutputMayOverlapTheInputOnEitherSide) {
  const Bytes input = rising(each_rank(kItems)).my_input();
  const tidesort_key key = rising({}).key;
  for (const std::size_t offset : {0, 49, 50, 51, 100}) {
    Bytes array(input.size() + 100);
    std::ranges::copy(input, &array[50]);
    Context context(*world().transport, {});
    EXPECT_EQ(sort(context, {{&array[50], kItems, 24}, &array[offset], kItems, Key(&key)}).message,
              "");
    EXPECT_FALSE(ran_a_level());
    EXPECT_TRUE(std::equal(input.begin(), input.end(), &array[offset]));
  }
}

TEST(InOrder, ShuffledItemsSendNoMessageForTheCheck) {
  Problem problem{16, {}, each_rank(50), {}, {}};
  problem.fill(2);
  const auto messages = [&](bool checks) {
    Bytes items = problem.my_input();
    Context context(*world().transport, {});
    if (!checks) context.on_layout = [](auto&&...) {};
    sort(context, {{items.data(), 50, 16}, items.data(), 50, Key(nullptr)});
    return last_sort().messages;
  };
  EXPECT_EQ(messages(true), messages(false));
}

TEST(InOrder, EqualAndSortedKeysAreExchangedIfTheCountsChange) {
  if (world().size() == 1) GTEST_SKIP() << "the items need another rank to go to";
  for (const std::size_t ties : {std::size_t{1}, std::size_t{7}, SIZE_MAX}) {
    for (const int levels : {1, 2, 3}) {
      Problem problem{16, {}, each_rank(kItems), each_rank(kItems), {}, {levels, 0, 0, {}, 0}};
      problem.out_count.front() += kItems / 3;
      problem.out_count.back() -= kItems / 3;
      problem.fill(3, [&](std::size_t index, std::byte* item) { store(item, index / ties); });
      expect_backend_sorts(problem, tuned());
      EXPECT_EQ(last_sort().data_messages > 0, world().rank() > 0);
    }
  }
}

// A rank keeps most of its items, and gets more or fewer from below than it sends there. So the
// other pieces lie on either side of the kept one in scratch, or are cut in two by it.
TEST(InOrder, NearlySortedItemsFindRoomAroundTheKeptPiece) {
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937_64 random(seed * 100 + world().size());
    Problem problem{16 + seed % 2, {}, each_rank(3000), each_rank(3000), {}};
    problem.options.levels = seed % 4 == 3 ? 2 : 1;
    const std::size_t moved = seed % 3 * 400;
    (seed % 2 == 0 ? problem.in_count : problem.out_count).front() += moved;
    (seed % 2 == 0 ? problem.in_count : problem.out_count).back() -= moved;
    const std::size_t total = std::size_t{3000} * world().size();
    problem.fill(seed, [&](std::size_t index, std::byte* item) {
      const bool is_new = random() % (seed < 6 ? 100 : 4) == 0;
      store<Word>(item, (is_new ? random() % total : index + random() % 100) / 3);
    });
    expect_backend_sorts(problem, tuned());
  }
}

}  // namespace
}  // namespace tidesort::test
