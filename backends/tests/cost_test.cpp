// What the tuned sort spends: messages, rounds and memory. These are counts, never times.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "bench/inputs.hpp"
#include "sort/balance.hpp"
#include "sort/levels.hpp"
#include "tests/cluster.hpp"

namespace tidesort::test {
namespace {

const tidesort_stats& stats() { return world().transport->stats; }

TEST(Cost, LevelsBoundTheDataMessages) {
  if (world().size() < 12) GTEST_SKIP() << "on fewer ranks, levels save no messages";
  for (const int levels : {1, 2, 3}) {
    Problem problem{8, {}, each_rank(2000), {}, {}, {levels, 0, 0, {}, 0}};
    problem.fill(5);
    expect_backend_sorts(problem, tuned());
    const double ranks = world().size();
    EXPECT_LE(stats().data_messages, 3 * levels * std::pow(ranks, 1.0 / levels));
    EXPECT_EQ(stats().levels, levels);
    EXPECT_EQ(greatest_of_ranks(stats().data_messages) < ranks - 1, levels > 1);
  }
}

TEST(Cost, SortedInputSendsNoItems) {
  for (const int levels : {1, 2}) {
    Problem problem{16, {}, each_rank(1000), {}, {}, {levels, 0, 0, {}, 0}};
    problem.fill(6, [](std::size_t index, std::byte* item) { store(item, index / 7); });
    expect_backend_sorts(problem, tuned());
    EXPECT_GE(stats().extra_bytes, 16 * 1000) << "these are the costs of the algorithm itself";
    EXPECT_EQ(stats().data_messages, 0);
    EXPECT_LE(stats().splitter_rounds, levels);
  }
}

TEST(Cost, ManyTinyPiecesForOneRankAreCounted) {
  // Each rank's first item belongs at the very start, and rank 0 has no other that does.
  const std::size_t ranks = world().size();
  for (const int levels : {1, 2, 3}) {
    Problem problem{16, {}, each_rank(500), {}, {}, {levels, 0, 0, {}, 0}};
    problem.fill(7, [](std::size_t index, std::byte* item) {
      store<std::uint64_t>(item, index % 500 == 0 ? 0 : index);
    });
    expect_backend_sorts(problem, tuned());
    const std::uint64_t received = greatest_of_ranks(stats().data_messages_received);
    EXPECT_GE(received, levels == 1 ? ranks - 1 : ranks / 2);
    EXPECT_LE(received, ranks + 2 * std::size_t(levels));
  }
}

TEST(Cost, TheLastLevelStaysInsideNodesOfAnySize) {
  if (world().size() < 7) GTEST_SKIP() << "it takes three nodes";
  Transport& transport = *world().transport;
  const auto node_of = [](int rank) { return rank < 5 ? 0 : rank < 6 ? 1 : 2; };
  const std::uint64_t real = std::exchange(transport.host, node_of(transport.rank()));
  for (const int count : {2, 3}) {
    Context context(transport, {count, 0, 0, {}, 0});
    const Survey survey = take_survey(context, {{nullptr, 0, 8}, nullptr, 0, Key(nullptr)});
    Levels levels(context, survey, 8);
    Range last{};
    for (int depth = 0; depth < levels.count(); ++depth) last = levels.descend(0).ranks;
    EXPECT_EQ(node_of(last.first), node_of(last.end - 1));
  }
  transport.host = real;
}

TEST(Cost, OnlyTheFirstLevelCrossesBetweenGroups) {
  if (world().size() < 12) GTEST_SKIP() << "it takes three groups, of several nodes";
  Transport& transport = *world().transport;
  const auto group_of = [](int rank) { return rank < 7 ? 0 : rank < 8 ? 1 : 2; };
  const std::uint64_t real = std::exchange(transport.host, transport.rank() / 2);
  for (const int count : {0, 2, 3, 4}) {
    Context context(transport, {count, 0, 0, {}, group_of(transport.rank())});
    const Survey survey = take_survey(context, {{nullptr, 0, 8}, nullptr, 0, Key(nullptr)});
    Levels levels(context, survey, 8);
    levels.descend(0);
    for (int depth = 1; depth < levels.count(); ++depth) {
      const Range ranks = levels.descend(0).ranks;
      EXPECT_EQ(group_of(ranks.first), group_of(ranks.end - 1));
    }
    EXPECT_GT(levels.count(), 1);
  }
  transport.host = real;
}

TEST(Cost, SharesFollowSpeedsAndAddUp) {
  // Rank 0 is half as fast as the others.
  const std::uint64_t ranks = world().size();
  const std::uint64_t rank = world().rank();
  const Share mine = share_by_speed(*world().transport, 1000, rank == 0 ? 2 : 1);
  const auto edge = [&](std::uint64_t at) {
    return at == 0 ? 0 : 1000 * ranks * (2 * at - 1) / (2 * ranks - 1);
  };
  EXPECT_EQ(mine.first, edge(rank));
  EXPECT_EQ(mine.count, edge(rank + 1) - edge(rank));
  // Ranks that had no items are assumed to have the average speed.
  EXPECT_EQ(share_by_speed(*world().transport, rank == 0 ? 7 * ranks : 0, 1).count, 7);
}

void expect_within_bounds(std::uint64_t items, std::size_t item_bytes, std::size_t key_bytes) {
  for (const std::string& input : bench::input_names()) {
    SCOPED_TRACE(input);
    bench::Point point{};
    point.ranks = world().size();
    point.items_per_rank = items;
    point.item_bytes = item_bytes;
    point.key_bytes = key_bytes;
    point.input = input;
    const bench::RankCounts counts = bench::counts_of(point, world().rank());
    Bytes array(std::max(counts.in_count, counts.out_count) * item_bytes);
    bench::make_input(point, world().rank(), counts, array.data());
    const tidesort_key key{0, 0, 8, key_bytes / 8, 0, nullptr, nullptr};
    const SortArgs args{
        {array.data(), counts.in_count, item_bytes}, array.data(), counts.out_count, Key(&key)};
    Context context(*world().transport, {});
    context.on_layout = [](auto&&...) {};  // So that inputs that are in order take rounds too.
    EXPECT_EQ(tuned()({context, args, array.data(), nullptr}).message, "");
    EXPECT_LE(stats().splitter_rounds, 24);
    const std::uint64_t largest = greatest_of_ranks(array.size());
    EXPECT_LE(stats().extra_bytes, largest + (1 << 20));
    EXPECT_GE(stats().extra_bytes, array.size());
  }
}

TEST(Cost, RoundsAndMemoryAreBoundedForEveryInput) {
  expect_within_bounds(world().size() <= 2 ? 300'000 : 5000, 8, 8);
  expect_within_bounds(2000, 256, 256);
}

TEST(Large, RoundsAt64RanksOfAMillionItems) {
  expect_within_bounds(1'000'000, 8, 8);
  expect_within_bounds(1'000'000, 24, 24);
}

}  // namespace
}  // namespace tidesort::test
