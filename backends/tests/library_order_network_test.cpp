// Orders on a cluster: they use its nodes, combining and waves as a sort does, in both directions.
#include <gtest/gtest.h>

#include "order/move.hpp"
#include "order/order.hpp"
#include "tests/cluster.hpp"
#include "tests/order_problem.hpp"

namespace tidesort::test {
namespace {

// Collective. Calls `after_move` after the apply, and again after the undo.
void expect_orders(Cluster& cluster, const OrderProblem& problem, std::size_t item_bytes,
                   const std::function<void()>& after_move) {
  const tidesort_options options{problem.levels, 0, 0, {}, 0};
  const OrderCall call(problem, false);
  Route route;
  Context making(cluster, options);
  EXPECT_EQ(make_order(making, {call.fields.data(), call.fields.size(), call.count, &call.cuts}, {},
                       &route)
                .message,
            "");
  expect_moves(
      problem, item_bytes, false, [&](bool undo, auto* in, auto count, auto* out, auto out_count) {
        cluster.most_bundles = {};
        cluster.bundles_from_afar = 0;
        Context context(cluster, options);
        std::uint64_t made = 0;
        context.on_work = [&](auto...) { made = made > 0 ? made : allocations(); };
        const Move move = undo ? Move::undo : Move::apply;
        EXPECT_FALSE(
            move_items(context, route, move, {{in, count, item_bytes}, out, out_count}).failed());
        EXPECT_EQ(allocations(), made) << "an allocation after the first items moved";
        after_move();
      });
}

// Each rank has `count` keys, and some for every rank.
OrderProblem dealt_keys(std::size_t count) {
  OrderProblem problem;
  problem.fields = {{sizeof(tidesort_field), TIDESORT_UNSIGNED, 0, 1, 0, 0, nullptr, 0}};
  problem.record_bytes = 1;
  problem.in_count = each_rank(count);
  for (std::size_t index = 0; index < count * world().size(); ++index) {
    problem.records.push_back(static_cast<std::byte>(index % world().size()));
  }
  problem.levels = 1;
  return problem;
}

TEST(OrderOnNodes, RandomCasesMatchASerialSort) {
  for (std::uint64_t seed = 200; seed < 250; ++seed) {
    SCOPED_TRACE(seed);
    const int width = static_cast<int>(2 + seed % 3);
    Cluster cluster([&](int rank) { return (rank + seed % 2) / width; },
                    seed % 5 > 0 ? TIDESORT_COMBINE_ON : TIDESORT_COMBINE_OFF);
    cluster.wave_pieces = 1 + seed % 4;
    expect_orders(cluster, OrderProblem::random(seed, 30), seed % 7 == 0 ? 1500 : 8, [] {});
  }
}

TEST(OrderOnNodes, CombiningSavesMessagesInBothDirections) {
  if (world().size() < 12) GTEST_SKIP();
  std::vector<std::uint64_t> bundles;
  for (const int combine : {TIDESORT_COMBINE_OFF, TIDESORT_COMBINE_ON}) {
    Cluster cluster([](int rank) { return rank / 4; }, combine);
    expect_orders(cluster, dealt_keys(4 * world().size()), 8,
                  [&] { bundles.push_back(sum_of_ranks(cluster.bundles_from_afar)); });
    EXPECT_EQ(cluster.scattered_repeats, 0);
  }
  EXPECT_LE(3 * bundles[2], bundles[0]);
  EXPECT_LE(3 * bundles[3], bundles[1]);
}

TEST(OrderOnNodes, WavesBoundWhatWaitsInBothDirections) {
  if (world().size() < 12) GTEST_SKIP();
  Cluster cluster([](int rank) { return rank; });
  cluster.wave_pieces = 2;
  expect_orders(cluster, dealt_keys(world().size()), 8, [&] {
    EXPECT_LE(std::ranges::max(cluster.most_bundles), 2 * cluster.wave_pieces + 4);
    EXPECT_GT(cluster.network_stats.waves, 1);
  });
}

}  // namespace
}  // namespace tidesort::test
