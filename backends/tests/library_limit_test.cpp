// `max_scratch`: the output is that of the plain sort, and the memory is within the limit.
#include <gtest/gtest.h>

#include <cstdlib>
#include <numeric>
#include <optional>
#include <string>

#include "mpsort.h"
#include "order/move.hpp"
#include "order/recorder.hpp"
#include "tests/cluster.hpp"
#include "tests/order_problem.hpp"
#include "tidesort.hpp"

namespace tidesort::test {
namespace {

// As MP-Gadget's allocator, it takes back only the latest block.
struct BlockStack {
  [[nodiscard]] tidesort_options options(int levels, int threads = 0) {
    const auto allocate = [](std::size_t bytes, void* arg) {
      auto& stack = *static_cast<BlockStack*>(arg);
      stack.peak = std::max(stack.peak, stack.held += bytes);
      return stack.blocks.at(stack.depth++) = std::malloc(bytes);
    };
    const auto release = [](void* block, std::size_t bytes, void* arg) {
      auto& stack = *static_cast<BlockStack*>(arg);
      EXPECT_EQ(block, stack.blocks.at(--stack.depth));
      stack.held -= bytes;
      std::free(block);
    };
    return {levels, threads, 0, {allocate, release, this}, 0};
  }

  std::array<void*, 2> blocks{};
  std::size_t depth = 0, held = 0, peak = 0;
};

// Collective. The limit that the message of a refusal names.
std::size_t least_in(const std::string& message) {
  const std::size_t at = message.find("at least ");
  EXPECT_NE(at, std::string::npos) << message;
  const std::uint64_t hash = std::hash<std::string>{}(message);
  EXPECT_EQ(greatest_of_ranks(hash), hash);
  return at != std::string::npos ? std::stoull(message.substr(at + 9)) : 0;
}

struct Limited {
  explicit Limited(int levels, int threads = 0) {
    const tidesort_options options = stack.options(levels, threads);
    EXPECT_EQ(tidesort_create(MPI_COMM_WORLD, &options, &context), TIDESORT_OK);
  }
  ~Limited() { tidesort_destroy(context); }

  // Collective. Finds the least limit, and checks that the call fails with one byte less.
  std::size_t least_for(const std::function<tidesort_status()>& call) const {
    tidesort_set_max_scratch(context, 1);
    EXPECT_EQ(call(), TIDESORT_NO_MEMORY);
    const std::size_t least = least_in(tidesort_message(context));
    tidesort_set_max_scratch(context, least - 1);
    EXPECT_EQ(call(), TIDESORT_NO_MEMORY);
    EXPECT_EQ(least_in(tidesort_message(context)), least);
    return least;
  }

  void expect_within(std::size_t limit, const std::function<tidesort_status()>& call) {
    tidesort_set_max_scratch(context, limit);
    stack.peak = 0;
    EXPECT_EQ(call(), TIDESORT_OK) << tidesort_message(context);
    EXPECT_EQ(stack.depth, 0);
    EXPECT_LE(stack.peak, tidesort_last_stats(context).extra_bytes);
    if (limit == 0) return;
    EXPECT_LE(tidesort_last_stats(context).extra_bytes, limit);
  }

  BlockStack stack;
  tidesort_context* context = nullptr;
};

// The same keys, in longer records.
void lengthen(OrderProblem& problem, std::size_t more) {
  Bytes longer;
  for (std::size_t at = 0; at < problem.records.size(); at += problem.record_bytes) {
    const Bytes payload = items_at({at}, more);
    longer.insert(longer.end(), &problem.records[at], &problem.records[at] + problem.record_bytes);
    longer.insert(longer.end(), payload.begin(), payload.end());
  }
  problem.records = longer;
  problem.record_bytes += more;
}

// The least limit, or more on some ranks, or none.
std::size_t some_limit(std::uint64_t seed, std::size_t least) {
  if (seed % 3 == 0) return least;
  return (seed + world().rank()) % 5 == 0 ? 0 : least + (seed * 977 + world().rank()) % 40'000;
}

Bytes shuffled_items(std::size_t count, std::size_t item_bytes) {
  std::vector<std::size_t> indices(count);
  std::iota(indices.begin(), indices.end(), count * world().rank());
  return items_at(indices, item_bytes);
}

TEST(Limit, RandomSortsMatchASerialSortAtTheLeastLimitAndAbove) {
  for (std::uint64_t seed = 300; seed < 324; ++seed) {
    SCOPED_TRACE(seed);
    OrderProblem problem = OrderProblem::random(seed, 300);
    problem.rule = TIDESORT_GIVEN_COUNTS;
    problem.together = false;
    lengthen(problem, seed % 8 == 0 ? 0 : 300 + seed % 11);
    const OrderCall call(problem, false);
    const Bytes right = problem.records_at(problem.my_output());
    std::size_t size = problem.record_bytes;
    const auto copy = [](const void* item, void* key, void* bytes) {
      std::memcpy(key, item, std::min<std::size_t>(*static_cast<std::size_t*>(bytes), 256));
    };
    // The output is the input, overlaps it by whole items or not, or lies apart.
    const std::size_t in_at = 2 * size;
    const std::array<std::size_t, 5> starts{in_at, size, 5, in_at + 7, in_at + call.records.size()};
    const std::size_t out_at = starts.at((seed + world().rank()) % starts.size());
    Bytes memory(in_at + call.records.size() + right.size() + size);
    std::ranges::copy(call.records, &memory[in_at]);
    Bytes expected = memory;

    Limited limited(problem.levels);
    const auto sort = [&] {
      return tidesort_sort_by(limited.context, &memory[in_at], call.count, &memory[out_at],
                              call.cuts.out_count, size, call.fields.data(), call.fields.size(),
                              seed % 4 == 1 ? +copy : nullptr, &size);
    };
    // Items that are in order need no memory.
    if (greatest_of_ranks(right != call.records ? 1 : 0) == 0) continue;
    const std::size_t least = limited.least_for(sort);
    EXPECT_TRUE(memory == expected);
    limited.expect_within(some_limit(seed, least), sort);
    std::ranges::copy(right, &expected[out_at]);
    EXPECT_TRUE(memory == expected);
  }
}

TEST(Limit, RandomOrdersMoveInSlicesOnNodes) {
  for (std::uint64_t seed = 400; seed < 418; ++seed) {
    SCOPED_TRACE(seed);
    Cluster cluster([&](int rank) { return rank / (2 + seed % 3); },
                    seed % 5 > 0 ? TIDESORT_COMBINE_ON : TIDESORT_COMBINE_OFF);
    cluster.wave_pieces = 1 + seed % 4;
    const OrderProblem problem = OrderProblem::random(seed, 100);
    const auto within = [&](const std::function<SortResult(Context&)>& call) {
      const auto run = [&](std::size_t limit) {
        Context context(cluster, {problem.levels, 0, 0, {}, 0});
        context.max_scratch = limit;
        context.start();
        return call(context).message;
      };
      const std::size_t least = least_in(run(1));
      EXPECT_EQ(least_in(run(least - 1)), least);
      const std::size_t limit = some_limit(seed, least);
      EXPECT_EQ(run(limit), "");
      EXPECT_TRUE(limit == 0 || cluster.meter.peak() + tuning::kUnmeteredThreadBytes <= limit);
    };
    const OrderCall call(problem, false);
    Route route;
    within([&](Context& context) {
      const OrderArgs args{call.fields.data(), call.fields.size(), call.count, &call.cuts};
      return make_order(context, args, {}, &route);
    });
    const std::size_t size = 700 + seed;
    expect_moves(problem, size, seed % 2 == 0,
                 [&](bool undo, auto* in, auto count, auto* out, auto out_count) {
                   within([&](Context& context) {
                     return move_items(context, route, undo ? Move::undo : Move::apply,
                                       {{in, count, size}, out, out_count});
                   });
                 });
  }
}

// A refusal reads no items but the first few, so untouched memory stands for the rest.
TEST(Limit, TheLeastFollowsTheFormula) {
  constexpr std::size_t kCount = 1'000'000;
  constexpr std::size_t kSize = 640;
  constexpr std::size_t kTables = 1 << 20;
  const std::unique_ptr<std::byte[]> items(new std::byte[kCount * kSize]);
  std::ranges::copy(shuffled_items(9, kSize), items.get());
  const auto extract = [](const void* item, void* key, void*) { std::memcpy(key, item, 256); };
  for (int levels = 1; levels <= 3 && (1 << (levels - 1)) < std::max(world().size(), 2); ++levels) {
    const Limited limited(levels);
    for (const std::size_t key_bytes : {3, 8, 12, 16, 24, 256}) {
      for (const bool callback : {false, true}) {
        const tidesort_key key{
            TIDESORT_UNSIGNED, 0, 1, key_bytes, 0, callback ? +extract : nullptr, nullptr};
        const std::size_t least = limited.least_for(
            [&] { return tidesort_sort(limited.context, items.get(), kCount, kSize, &key); });
        const std::size_t per_item = 2 * ((key_bytes + 7) / 8 * 8) + 8 + 4 * std::size_t(levels);
        EXPECT_GT(least, per_item * kCount) << key_bytes;
        // The splitters' candidates are keys, and there are some for every rank of a level.
        const std::size_t candidates = 64 * key_bytes * world().size();
        EXPECT_LE(least, per_item * kCount + kTables + candidates) << key_bytes;
      }
    }
  }
}

// Rank 0 of a large machine, which only reserves memory. It forwards in every level that combines.
class FirstRank final : public Transport {
 public:
  explicit FirstRank(int ranks) : Transport(0, ranks) {}
  [[nodiscard]] double now() const override { return 0; }
  void send(int /*peer*/, std::span<const std::byte> /*message*/) override { FAIL(); }
  void receive(int /*peer*/, std::span<std::byte> /*message*/) override { FAIL(); }
  void exchange(const Exchange& /*exchange*/) override { FAIL(); }
};

TEST(Limit, TheTablesOfALargeMachineLeave48BytesEnough) {
  if (world().size() > 1) GTEST_SKIP();
  constexpr int kNodeRanks = 128;
  constexpr std::size_t kCount = 1'000'000;
  constexpr std::size_t kMpiBuffers =
      (tuning::kWindow + 1) * (tuning::kMostPackedBytes + tuning::kMostBundled * sizeof(Piece));
  for (const int nodes : {2, 16, 128, 1250}) {
    for (const int levels : {0, 2, 3}) {
      for (const int combine : {TIDESORT_COMBINE_AUTO, TIDESORT_COMBINE_ON}) {
        const int ranks = nodes * kNodeRanks;
        FirstRank transport(ranks);
        transport.network.combine = combine;
        Context context(transport, {levels, 0, 0, {}, 0});
        Survey survey{};
        survey.total = kCount * ranks;
        survey.most = survey.held = survey.fewest_out = kCount;
        survey.even = true;
        survey.node = {0, kNodeRanks};
        survey.nodes = {nodes, kNodeRanks, 0, true};
        survey.groups = {1, ranks, 0, true};
        Route route{kCount, kCount};
        const Packer one_word{1, true, {}};
        const SortNeeds needs = Recorder(context, route, one_word).needs(survey);
        route.levels = needs.levels;
        const Strips items({nullptr, kCount, 128}, nullptr, kCount);
        const std::size_t tables = std::max(
            needs.tables, MoveArgs{route, survey, Move::apply, items}.table_bytes(context, 12));
        EXPECT_LE(place_bytes(route, needs.levels) + 2 * needs.scratch + tables + kMpiBuffers +
                      tuning::kUnmeteredThreadBytes + tuning::kMostUnmeteredBytes,
                  48 * kCount)
            << nodes << " nodes, levels " << levels << ", combine " << combine;
      }
    }
  }
}

struct Particle {
  std::int32_t halo;
  float mass;
  std::array<char, 120> rest;
};

TEST(Limit, ThreadsCppAndMpsortGiveThePlainOutput) {
  if (world().size() > 4) GTEST_SKIP();
  constexpr std::size_t kCount = 40'000;
  constexpr std::size_t kLimit = 64 * kCount;
  std::vector<Particle> input(kCount);
  std::memcpy(input.data(), shuffled_items(kCount, sizeof(Particle)).data(), kCount * 128);
  for (Particle& particle : input) particle.halo %= 100;
  const auto same = [](const auto& a, const auto& b) {
    return std::ranges::equal(std::as_bytes(std::span(a)), std::as_bytes(std::span(b)));
  };

  BlockStack stack;
  const tidesort_options options = stack.options(2, 3);
  Sorter sorter(MPI_COMM_WORLD, options);
  const auto sorted_within = [&](std::size_t limit) {
    std::vector particles = input;
    sorter.set_max_scratch(limit);
    EXPECT_EQ(sorter.sort(particles, std::tuple{&Particle::halo, descending(&Particle::mass)}),
              TIDESORT_OK);
    return particles;
  };
  const std::vector plain = sorted_within(0);
  const tidesort_stats without = sorter.stats();
  EXPECT_TRUE(same(sorted_within(kLimit), plain));
  EXPECT_LE(sorter.stats().extra_bytes, kLimit);
  // With room for it, the plain sort runs.
  EXPECT_TRUE(same(sorted_within(2 * without.extra_bytes), plain));
  EXPECT_EQ(sorter.stats().data_messages, without.data_messages);
  EXPECT_EQ(sorter.stats().extra_bytes, without.extra_bytes);
  sorter.set_max_scratch(-4096);
  EXPECT_EQ(sorter.sort(input, &Particle::halo), TIDESORT_BAD_ARGUMENT);

  const auto radix = [](const void* item, void* key, void*) { std::memcpy(key, item, 6); };
  mpsort_use_tidesort_options(&options);
  for (const bool local : {false, true}) {
    std::array outputs{input, input};
    for (const std::size_t limit : {kLimit, std::size_t{0}}) {
      Particle* particles = outputs.at(limit > 0 ? 1 : 0).data();
      mpsort_set_max_scratch(limit);
      stack.peak = 0;
      local ? radix_sort(particles, kCount, sizeof(Particle), radix, 6, nullptr)
            : mpsort_mpi(particles, kCount, sizeof(Particle), radix, 6, nullptr, MPI_COMM_WORLD);
      EXPECT_EQ(stack.peak <= kLimit, limit > 0);
    }
    EXPECT_TRUE(same(outputs[0], outputs[1]));
  }
  mpsort_use_tidesort_options(nullptr);
}

TEST(Limit, EachAllocationMayFail) {
  if (world().size() > 4) GTEST_SKIP();
  const Bytes input = shuffled_items(100, 400);
  Bytes items = input;
  Limited limited(2);
  const auto sort = [&] { return tidesort_sort(limited.context, items.data(), 100, 400, nullptr); };
  limited.expect_within(limited.least_for(sort) + 9000, sort);
  const Bytes right = items;
  for (std::uint64_t skipped = 0, failed = 1; failed > 0; ++skipped) {
    items = input;
    std::optional<FailingAllocations> failing(std::in_place, skipped, world().rank() == 0 ? 1 : 0);
    const tidesort_status status = sort();
    failed = world().rank() == 0 && failing->any_failed() ? 1 : 0;
    failing.reset();
    failed = greatest_of_ranks(failed);
    EXPECT_EQ(greatest_of_ranks(status), status) << skipped;
    EXPECT_TRUE(items == (status == TIDESORT_OK ? right : input)) << skipped;
  }
}

}  // namespace
}  // namespace tidesort::test
