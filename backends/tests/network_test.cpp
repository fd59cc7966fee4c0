// Combining, waves and trees, on nodes that the tests make up.
#include <gtest/gtest.h>

#include <chrono>
#include <functional>
#include <numeric>
#include <random>
#include <thread>

#include "sort/levels.hpp"
#include "sort/plan.hpp"
#include "sort/scratch.hpp"
#include "sort/survey.hpp"
#include "tests/cluster.hpp"

namespace tidesort::test {
namespace {

using NodeOf = int (*)(int);

constexpr std::size_t kUnequalNodes = 4;
constexpr std::array<NodeOf, 7> kPlacements{
    [](int rank) { return rank / 2; },
    [](int rank) { return rank / 4; },
    [](int rank) { return (rank + 2) / 3; },
    [](int rank) { return rank / 6; },
    [](int rank) {
      return rank < 2 ? 0 : rank < 3 ? 1 : rank < 8 ? 2 : 3 + (rank - 8) / 3;
    },
    [](int rank) { return rank / 2 % 2; },
    [](int rank) { return rank % 3; },
};

// Counts with the given total: even, random, tiny but for one rank, or all on one rank.
Counts counts_in_style(std::mt19937_64& random, std::size_t per_rank) {
  Counts counts = each_rank(per_rank);
  const std::size_t style = random() % 5;
  const std::size_t giant = random() % counts.size();
  for (std::size_t rank = 0; style > 1 && rank < counts.size(); ++rank) {
    const std::size_t most_kept = style == 2 ? counts[rank] : style == 3 ? 3 : 0;
    const std::size_t given = counts[rank] - std::min(counts[rank], random() % (most_kept + 1));
    counts[rank] -= given;
    counts[style == 2 ? random() % counts.size() : giant] += given;
  }
  return counts;
}

// Keys that are uniform, few, reversed, or in order but for a few that all belong at the start.
Problem problem_for_network(std::mt19937_64& random) {
  const std::size_t per_rank = std::array{1, 7, 60, 500, 4000}.at(random() % 5);
  Problem problem{8 + 8 * (random() % 3), {}, counts_in_style(random, per_rank), {}, {}};
  if (random() % 2 == 0) problem.out_count = counts_in_style(random, per_rank);
  const std::size_t style = random() % 5;
  problem.fill(random(), [&](std::size_t index, std::byte* item) {
    if (style == 2) store<std::uint64_t>(item, random() % 3);
    if (style == 3) store<std::uint64_t>(item, ~index);
    if (style == 4) store<std::uint64_t>(item, index % per_rank == 0 ? 0 : index);
  });
  return problem;
}

void expect_few_waiting(const Cluster& cluster) {
  for (const Channel channel : {Channel::claims, Channel::queries, Channel::items}) {
    EXPECT_LE(cluster.most_bundles.at(static_cast<std::size_t>(channel)),
              2 * cluster.wave_pieces + 4);
  }
}

TEST(Network, CombiningAndWavesGiveTheSameBytesOnAnyNodes) {
  std::uint64_t combined = 0;
  std::uint64_t further_waves = 0;
  for (std::uint64_t seed = 0; seed < 4 * kPlacements.size() * 7; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937_64 random(seed * 100 + world().size());
    Problem problem = problem_for_network(random);
    problem.options.levels = 1 + static_cast<int>(seed % 4);
    problem.options.group = random() % 6 == 0 ? world().rank() / 5 : 0;
    Cluster cluster(kPlacements.at(seed % kPlacements.size()),
                    random() % 5 == 0 ? TIDESORT_COMBINE_OFF : TIDESORT_COMBINE_ON);
    if (random() % 2 == 0) cluster.wave_pieces = 1 + random() % 3;
    cluster.expect_sorted(problem);
    expect_few_waiting(cluster);
    combined += cluster.network_stats.combined_levels;
    further_waves += cluster.network_stats.waves - cluster.stats.levels;
  }
  if (world().size() >= 7) {
    EXPECT_GT(greatest_of_ranks(combined), 20);
    EXPECT_GT(greatest_of_ranks(further_waves), 20);
  }
}

// The larger group has more nodes than the average one, and so its levels have more parts.
TEST(Network, UnequalGroupsOfNodesNeedNoMoreMemoryThanWasReserved) {
  if (world().size() < 7) GTEST_SKIP() << "it takes a group of several nodes";
  for (std::uint64_t seed = 0; seed < 24; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937_64 random(seed * 100 + world().size());
    Problem problem = problem_for_network(random);
    problem.options.levels = 3 + static_cast<int>(seed % 2);
    problem.options.group = world().rank() == (seed % 4 < 2 ? 0 : world().size() - 1) ? 1 : 0;
    Cluster cluster([&](int rank) { return seed % 3 == 0 ? rank / 2 : std::max(rank, 2); },
                    TIDESORT_COMBINE_ON);
    cluster.expect_sorted(problem);
  }
}

TEST(Network, ANodeSendsAboutOneBundleToEachOtherNode) {
  if (world().size() != 12) GTEST_SKIP() << "the counts are for four nodes of three ranks";
  for (const std::size_t items : {100, 20'000}) {
    Problem problem{16, {}, each_rank(items), {}, {}, {2, 0, 0, {}, 0}};
    problem.fill(1);
    Cluster direct([](int rank) { return rank / 3; }, TIDESORT_COMBINE_OFF);
    direct.expect_sorted(problem);
    EXPECT_GE(sum_of_ranks(direct.bundles_from_afar), 12 * 3);
    EXPECT_EQ(direct.network_stats.combined_levels, 0);
    // There are 12 pairs of nodes, and two edges between the ranks of each receiving node.
    Cluster combining([](int rank) { return rank / 3; }, TIDESORT_COMBINE_ON);
    combining.expect_sorted(problem);
    EXPECT_LE(sum_of_ranks(combining.bundles_from_afar), 12 + 4 * 2);
    EXPECT_EQ(combining.network_stats.combined_levels, 1);
  }
}

TEST(Network, PiecesGoDirectlyIfTheForwardersTableIsFull) {
  if (world().size() < 7) GTEST_SKIP() << "it takes several nodes of several ranks";
  Problem problem{16, {}, each_rank(100), {}, {}, {2, 0, 0, {}, 0}};
  problem.fill(1);
  for (const bool full : {false, true}) {
    Cluster cluster([](int rank) { return rank / 3; }, TIDESORT_COMBINE_ON);
    // It would take far more ranks to fill the real table before the buffer.
    cluster.on_layout = [full](const Level& level, auto&&...) {
      if (full) const_cast<Level&>(level).combining.pieces = 1;
    };
    cluster.expect_sorted(problem);
    EXPECT_EQ(greatest_of_ranks(cluster.network_stats.combined_levels), full ? 0 : 1);
  }
}

TEST(Network, TheEdgesOfTheDirectorysSlotsAddNoPieces) {
  if (world().size() < 7) GTEST_SKIP() << "it takes parts of several ranks";
  Problem problem{16, {}, each_rank(500), each_rank(500), {}, {2, 0, 0, {}, 0}};
  problem.out_count.front() -= 130;
  problem.out_count.back() += 130;
  problem.fill(1);
  Cluster cluster([](int rank) { return rank; });
  cluster.expect_sorted(problem);
  EXPECT_EQ(cluster.repeats, 0);
}

TEST(Network, ManyTinyPiecesForOneRankArriveInWaves) {
  if (world().size() < 7) GTEST_SKIP() << "it takes more senders than a wave lets through";
  const std::uint64_t ranks = world().size();
  for (const int levels : {1, 2}) {
    Problem problem{16, {}, each_rank(500), {}, {}, {levels, 0, 0, {}, 0}};
    problem.fill(7, [](std::size_t index, std::byte* item) {
      store<std::uint64_t>(item, index % 500 == 0 ? 0 : index);
    });
    const auto most_waiting = [&](std::uint64_t wave_pieces) {
      Cluster cluster([](int rank) { return rank; });
      cluster.wave_pieces = wave_pieces;
      cluster.expect_sorted(problem);
      return greatest_of_ranks(cluster.most_bundles[static_cast<std::size_t>(Channel::items)]);
    };
    EXPECT_GE(most_waiting(ranks), ranks / 2);
    EXPECT_LE(most_waiting(2), 3);
  }
}

// Six nodes of two ranks: a rank gets a piece from six others, and a part from all twelve.
TEST(Network, StripesKeepEveryReceiverBusyAndBoundWhatWaits) {
  if (world().size() != 12) GTEST_SKIP() << "the counts are for six nodes of two ranks";
  Problem problem{16, {}, each_rank(6000), {}, {}, {2, 0, 0, {}, 0}};
  problem.fill(2);
  Cluster cluster([](int rank) { return rank / 2; }, TIDESORT_COMBINE_OFF);
  cluster.wave_pieces = 4;
  cluster.expect_sorted(problem);
  // Cuts would take three waves of four pieces, for one receiver at a time. The last level has one.
  EXPECT_GE(cluster.network_stats.waves, 3 + 1);
  EXPECT_LE(cluster.network_stats.waves, 4 + 1);
  EXPECT_LE(cluster.most_bundles[static_cast<std::size_t>(Channel::items)], 3);
}

TEST(Network, LongPiecesTravelWithTheirHeadersIfMessagesAreExpensive) {
  if (world().size() < 7) GTEST_SKIP() << "on fewer ranks, the pieces are too long to pack";
  Problem problem{16, {}, each_rank(20'000), {}, {}, {1, 0, 0, {}, 0}};
  problem.fill(3);
  const auto messages = [&](double message_seconds) {
    Cluster cluster([](int rank) { return rank; });
    cluster.network.message_seconds = message_seconds;
    const std::uint64_t before = world().transport->stats.messages;
    cluster.expect_sorted(problem);
    return world().transport->stats.messages - before;
  };
  const bool one_sided = world().transport->symmetric_heap() != nullptr;
  const std::uint64_t cheap = messages(1e-9);
  EXPECT_EQ(cheap - messages(1e-3), one_sided ? 0 : world().size() - 1);
}

TEST(Network, ATreeLeavesEachNodeOnceOnTheWayUpAndKeepsRankOrder) {
  // A value is a range of ranks, and only ranges that adjoin may combine.
  const auto adjoin = [](Range lower, Range higher) {
    if (lower.size() == 0 || higher.size() == 0) return lower.size() == 0 ? higher : lower;
    EXPECT_EQ(lower.end, higher.first);
    return Range{lower.first, higher.end};
  };
  const int rank = world().rank();
  for (std::size_t index = 0; index < kPlacements.size(); ++index) {
    Cluster cluster(kPlacements.at(index));
    Context context(cluster, {});
    const Survey survey = take_survey(context, {{nullptr, 0, 8}, nullptr, 0, Key(nullptr)});
    Range node{rank, rank + 1};
    const auto shares_node = [&](int other) {
      return other >= 0 && other < world().size() &&
             kPlacements.at(index)(other) == kPlacements.at(index)(rank);
    };
    while (shares_node(node.first - 1)) --node.first;
    while (shares_node(node.end)) ++node.end;
    EXPECT_EQ(survey.node.first, node.first);
    EXPECT_EQ(survey.node.end, node.end);

    cluster.sent_off_node = 0;
    Range mine{rank, rank + 1};
    std::array<Range, 3> work{};
    const Scan<Range> scan =
        Tree(cluster, {0, world().size()}).scan<Range>({&mine, 1}, work, adjoin);
    EXPECT_EQ(scan.before[0].size(), rank);
    EXPECT_EQ(scan.total[0].size(), world().size());
    const std::uint64_t crossings = sum_of_ranks(cluster.sent_off_node);
    if (index != kUnequalNodes) {
      EXPECT_LE(crossings, 2 * (survey.nodes.count - 1)) << "placement " << index;
    }
  }
}

TEST(Network, LongMessagesPassThroughATree) {
  std::vector<std::uint64_t> values(10'000, 1);
  std::vector<std::uint64_t> work(3 * values.size());
  const Scan<std::uint64_t> scan = Tree(*world().transport, {0, world().size()})
                                       .scan<std::uint64_t>(values, work, std::plus<>{});
  EXPECT_EQ(std::count(scan.before.begin(), scan.before.end(), world().rank()), values.size());
}

// Every rank fills its window with pieces for rank 0, and then rank 0 does so for them all. Rank 0
// starts late, so from six ranks on the others find its SHMEM ring full.
TEST(Network, SendersWaitForAFullRing) {
  constexpr std::uint64_t kEach = 100;
  Transport& transport = *world().transport;
  const int rank = transport.rank();
  const std::uint64_t others = transport.size() - 1;
  std::vector<Piece> pieces;
  for (std::uint64_t index = 0; index < kEach * (rank == 0 ? others : 1); ++index) {
    pieces.push_back({index, index, 1, rank == 0 ? static_cast<int>(1 + index / kEach) : 0});
  }
  transport.reserve({1, 0, 1024, tuning::kWindow * others});
  world().barrier();
  if (rank == 0) std::this_thread::sleep_for(std::chrono::milliseconds(300));
  std::vector<std::uint64_t> received(transport.size());
  const auto in_order = [&](const Piece& piece) {
    EXPECT_EQ(piece.target % kEach, received.at(piece.peer)++);
  };
  const std::uint64_t made = allocations();
  transport.exchange({Channel::claims, pieces, pieces.size(), in_order});
  EXPECT_EQ(allocations() - made, 0);
  EXPECT_EQ(std::accumulate(received.begin(), received.end(), std::uint64_t{0}), pieces.size());
  transport.reserve({});
  world().barrier();
}

// Otherwise the window would not bound what waits at a receiver. The ranks share one clock here.
TEST(Network, ASenderWaitsUntilItsReceiverHasTakenTheHeader) {
  if (world().size() == 1) GTEST_SKIP() << "it takes a sender";
  Transport& transport = *world().transport;
  const auto now = [] { return std::chrono::steady_clock::now().time_since_epoch().count(); };
  const bool receives = transport.rank() == 0;
  const std::uint64_t others = transport.size() - 1;
  const std::vector<Piece> pieces(receives ? 0 : 1, Piece{0, 0, 1, 0});
  transport.reserve({1, 0, 1024, others});
  world().barrier();
  if (receives) std::this_thread::sleep_for(std::chrono::milliseconds(200));
  const std::uint64_t began = receives ? now() : 0;
  transport.exchange({Channel::claims, pieces, receives ? others : 0, [](const Piece&) {}});
  const std::uint64_t ended = now();
  EXPECT_GE(ended, greatest_of_ranks(began));
  transport.reserve({});
  world().barrier();
}

TEST(Network, AutoFollowsTheCosts) {
  const tidesort_network today{};
  const tidesort_network blue_waters{0, 43.8e-6, 1 / 6e9, 0};
  const tidesort_network free_messages{0, 1e-12, 0, 0};
  EXPECT_EQ(choose_levels({256, 1, 256, 1000, 8}, blue_waters), 1);
  EXPECT_EQ(choose_levels({1024, 32, 32, 100'000, 8}, blue_waters), 2);
  EXPECT_EQ(choose_levels({1024, 32, 32, 10'000'000, 8}, blue_waters), 2);
  EXPECT_EQ(choose_levels({1024, 32, 32, 10'000'000, 8}, today), 1);
  EXPECT_EQ(choose_levels({16384, 512, 32, 1000, 8}, blue_waters), 3);
  EXPECT_EQ(choose_levels({256, 8, 32, 10'000'000, 8}, today), 1);
  const tidesort_network lumi{0, 1.8e-6, 1 / 25e9, 0};
  EXPECT_EQ(choose_levels({160'000, 1250, 128, 10'000'000, 8}, lumi), 2);
  EXPECT_TRUE(packs({160'000, 1250, 128, 10'000'000, 8}, 1250, lumi));
  EXPECT_TRUE(combines({160'000, 1250, 128, 10'000'000, 8, true}, 1250, lumi));
  EXPECT_FALSE(packs({16'384, 128, 128, 10'000'000, 8}, 128, lumi));
  EXPECT_TRUE(combines({1024, 32, 32, 100'000, 8}, 32, blue_waters));
  EXPECT_TRUE(combines({1024, 32, 32, 1000, 8}, 32, today));
  EXPECT_FALSE(combines({1024, 32, 32, 1000, 8}, 32, free_messages));
  EXPECT_FALSE(combines({1024, 32, 32, 10'000'000, 8}, 32, blue_waters));
}

}  // namespace
}  // namespace tidesort::test
