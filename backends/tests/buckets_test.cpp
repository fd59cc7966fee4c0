// Keys that are hard to put in buckets, against a serial stable sort.
#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "bench/inputs.hpp"
#include "sort/buckets.hpp"
#include "sort/early_sort.hpp"
#include "sort/inner_buckets.hpp"
#include "sort/scatter.hpp"
#include "sort/scramble.hpp"
#include "tests/problem.hpp"

namespace tidesort::test {
namespace {

// One word of one key: its item's position among `total`, and random bits.
struct Spot {
  Word index, total, column, bits;
};

struct HardKeys {
  const char* name;
  std::size_t columns;
  Word (*word)(Spot);
};

const std::vector<HardKeys>& hard_keys() {
  static const std::vector<HardKeys> all{
      {"a heavy key across splitters", 1,
       [](Spot s) { return s.bits % 10 < 7 ? Word{1} << 63 : s.bits; }},
      {"a heavy key and its neighbours", 1,
       [](Spot s) { return s.bits % 20 > 0 ? 500 : s.bits % 1000; }},
      {"heavy keys at both ends", 1,
       [](Spot s) { return s.bits % 3 == 0 ? s.bits : s.bits % 3 - 2; }},
      {"keys that the sample misses", 2,
       [](Spot s) { return s.bits % 3001 == 0 ? s.bits : 7 + s.bits % 2; }},
      {"every magnitude", 1, [](Spot s) { return s.bits >> s.bits % 64; }},
      {"distant clusters", 1, [](Spot s) { return scramble(s.bits % 3) + (s.bits >> 50); }},
      {"a long common prefix", 6, [](Spot s) { return s.column > 0 ? s.column : s.bits; }},
      {"a prefix of each half", 3,
       [](Spot s) { return s.column > 0 ? scramble(2 * s.index / s.total) : s.bits; }},
      {"one bit in each word", 12, [](Spot s) { return s.bits % 2; }},
      {"round numbers, and a few others", 4,
       [](Spot s) { return (s.bits % 4 << 50) + (s.bits % 999 == 0 ? s.bits >> 20 : 0); }},
      {"rare outliers in each word", 8,
       [](Spot s) { return s.bits % 50 == 0 ? s.bits >> s.bits % 63 : 1000; }},
      {"late items that go first", 1,
       [](Spot s) { return s.index % 500 == 499 ? s.bits % 99 : s.index; }},
      {"a few common values among others", 3,
       [](Spot s) { return s.column > 0 && s.bits % 8 > 0 ? scramble(s.bits % 3) : s.bits; }},
      {"two distant values in each word", 9, [](Spot s) { return scramble(s.bits % 2); }},
      {"close values far from a common one", 2,
       [](Spot s) { return s.bits % 20 == 0 ? 0 : (Word{1} << 62) + s.bits % 1000; }},
  };
  return all;
}

void copy_words(const void* item, void* key, void* columns) {
  std::memcpy(key, item, *static_cast<const std::size_t*>(columns) * sizeof(Word));
}

Problem problem_of(const HardKeys& keys, Counts counts, std::size_t payload) {
  Problem problem{keys.columns * sizeof(Word) + payload,
                  {0, 0, 8, keys.columns, 0, nullptr, nullptr},
                  std::move(counts),
                  {},
                  {}};
  const Word total = std::accumulate(problem.in_count.begin(), problem.in_count.end(), Word{0});
  problem.fill(8, [&](std::size_t index, std::byte* item) {
    for (std::size_t column = 0; column < keys.columns; ++column) {
      store(item + column * sizeof(Word),
            keys.word({index, total, column, scramble(index * 32 + column)}));
    }
  });
  return problem;
}

// Collective. Sorts with 1 to 4 levels, on nodes of 1, 2, 3... ranks for half of them.
void expect_sorts_at_each_level(Problem& problem, std::size_t variant) {
  Transport& transport = *world().transport;
  const std::uint64_t real = transport.host;
  const std::size_t node = first_failing(0, world().size(), [&](std::size_t at) {
    return (at + 1) * (at + 2) / 2 <= static_cast<std::size_t>(world().rank());
  });
  const Bytes right = problem.my_output();
  for (int levels = 1; levels <= 4 && (levels == 1 || 1 << (levels - 1) < world().size());
       ++levels) {
    SCOPED_TRACE(levels);
    transport.host = (variant + levels) % 2 == 0 ? node : real;
    problem.options.levels = levels;
    problem.options.threads = (variant + levels) % 3 == 0 ? 3 : 1;
    expect_backend_gives(problem, tuned(), right);
  }
  transport.host = real;
}

// Enough that buckets outgrow the cache sort, and that threads start on a few ranks.
std::size_t items_per_rank() { return 48000 / (world().size() + 1); }

TEST(Buckets, HardKeysSortAtEachLevel) {
  std::size_t variant = world().size();
  for (const HardKeys& keys : hard_keys()) {
    SCOPED_TRACE(keys.name);
    ++variant;
    Problem problem =
        problem_of(keys, each_rank(items_per_rank()), variant % 4 == 0 ? 0 : 8 + variant % 2);
    problem.key.type = variant % 3 == 1 ? TIDESORT_SIGNED : TIDESORT_UNSIGNED;
    std::size_t columns = keys.columns;
    if (variant % 5 == 0) {
      problem.key.extract = copy_words;
      problem.key.arg = &columns;
    }
    expect_sorts_at_each_level(problem, variant);
  }
}

// The rank that brings the items has no output array in which to sort a splitter's bucket.
TEST(Buckets, HardKeysSortFromARankThatAsksForNone) {
  if (world().size() == 1) GTEST_SKIP() << "the items need another rank to go to";
  std::size_t variant = world().size();
  for (const HardKeys& keys : hard_keys()) {
    SCOPED_TRACE(keys.name);
    Counts asked = each_rank(20000 / world().size());
    asked.front() = 0;
    Counts brought = each_rank(0);
    brought.front() = asked.back() * (asked.size() - 1);
    Problem problem = problem_of(keys, brought, 8);
    problem.out_count = asked;
    problem.options.levels = 1 + static_cast<int>(++variant % 2);
    problem.options.threads = variant % 3 == 0 ? 2 : 1;
    expect_backend_sorts(problem, tuned());
  }
}

// With this many items, the first level's buckets serve the later levels too.
TEST(Buckets, BucketsThatLastThroughTheLevelsSort) {
  if (world().size() < 3 || world().size() > 7) GTEST_SKIP() << "it takes levels, and many items";
  for (const std::size_t variant : {0, 4, 5, 11}) {
    const HardKeys& keys = hard_keys().at(variant);
    SCOPED_TRACE(keys.name);
    const std::size_t items =
        2 * tuning::kFewestRunItems * tuning::kBucketsPerPart * world().size();
    Problem problem = problem_of(keys, each_rank(items), 8);
    expect_sorts_at_each_level(problem, variant);
  }
}

TEST(Buckets, EveryNamedInputSortsAtEachLevel) {
  std::size_t variant = world().size();
  for (const std::string& input : bench::input_names()) {
    SCOPED_TRACE(input);
    bench::Point point{};
    point.ranks = world().size();
    point.items_per_rank = items_per_rank() / 2;
    point.key_bytes = ++variant % 4 == 0 ? 16 : 8;
    point.item_bytes = point.key_bytes + (variant % 4 == 1 ? 0 : 24);
    point.input = input;
    Problem problem{
        point.item_bytes, {0, 0, 8, point.key_bytes / 8, 0, nullptr, nullptr}, {}, {}, {}};
    for (int rank = 0; rank < point.ranks; ++rank) {
      const bench::RankCounts counts = bench::counts_of(point, rank);
      problem.in_count.push_back(counts.in_count);
      if (bench::redistributes(point)) problem.out_count.push_back(counts.out_count);
      const std::size_t before = problem.items.size();
      problem.items.resize(before + counts.in_count * point.item_bytes);
      bench::make_input(point, rank, counts, problem.items.data() + before);
    }
    expect_sorts_at_each_level(problem, variant);
  }
}

// A sample of one kind of key must keep every other kind in order too.
TEST(Buckets, AGreaterKeyNeverHasAnEarlierBucketWhateverTheSample) {
  if (world().size() > 1) GTEST_SKIP() << "this does not depend on the ranks";
  Meter meter;
  const WordSorter sorter(1, &meter);
  for (const HardKeys& sampled : hard_keys()) {
    for (HardKeys keys : hard_keys()) {
      keys.columns = sampled.columns;
      const Problem problem = problem_of(keys, {1000}, 0);
      const Key key(&problem.key);
      std::vector<Word> spare(200);
      std::vector<Word> sample(spare.size() * keys.columns);
      std::memcpy(sample.data(), problem_of(sampled, {spare.size()}, 0).items.data(),
                  sample.size() * sizeof(Word));
      const Bytes sorted = problem.my_output();
      for (const std::size_t most : {2, 33, 8192}) {
        Buckets buckets(key);
        buckets.fit(most, sample, spare, sorter);
        std::vector<std::size_t> found;
        for (std::size_t at = 0; at < sorted.size(); at += problem.item_bytes) {
          found.push_back(buckets.of(&sorted[at]));
        }
        EXPECT_TRUE(std::ranges::is_sorted(found) && found.back() < buckets.count() &&
                    buckets.count() <= most)
            << keys.name << ", with a sample of " << sampled.name;
      }
    }
  }
}

// A misleading sample reads only keys that were made the greatest.
TEST(Buckets, InnerBucketsAreShorterWhateverTheRandomSampleSaw) {
  if (world().size() > 1) GTEST_SKIP() << "this does not depend on the ranks";
  Meter meter;
  constexpr std::size_t kCount = 2 * tuning::kCacheSortItems + 1;
  for (const HardKeys& keys : hard_keys()) {
    for (const bool misleading : {false, true}) {
      Problem problem = problem_of(keys, {kCount}, 0);
      const Items items{problem.items.data(), kCount, problem.item_bytes};
      for (std::size_t at = 0; misleading && at < tuning::kMostInnerBuckets; ++at) {
        const std::size_t sampled = scramble(kCount + at * keys.columns) % kCount;
        std::memset(&problem.items[sampled * items.size], 0xff, items.size);
      }
      const Key key(&problem.key);
      CacheSorter sorter(key, tuning::kCacheSortItems, &meter);
      Buckets buckets(key);
      InnerCursors cursors;
      Bytes room(items.bytes());
      fit_inner_buckets(sorter, items, room.data(), buckets, cursors);
      scatter_items(buckets, items, cursors.data(), room.data());
      for (std::size_t bucket = 0, begin = 0; bucket < buckets.count(); begin = cursors[bucket++]) {
        const Items inner = Items{room.data(), kCount, items.size}.slice(begin, cursors[bucket]);
        const auto all_equal = [&] { return std::equal(inner[1], inner[inner.count], inner[0]); };
        EXPECT_TRUE(inner.count <= kCount * 19 / 20 || all_equal())
            << keys.name << ": " << inner.count << " items in bucket " << bucket;
      }
    }
  }
}

// The spare array is the start of the input, as when a rank sorts in place and keeps few items.
TEST(Buckets, LongBucketsSortEarlyWithLittleRoomOrNone) {
  if (world().size() > 1) GTEST_SKIP() << "this does not depend on the ranks";
  constexpr std::size_t kCount = 6 * tuning::kCacheSortItems;
  Context context(*world().transport, {});
  std::size_t variant = 0;
  for (const HardKeys& keys : hard_keys()) {
    const Problem problem = problem_of(keys, {kCount}, 5);
    const Bytes right = problem.my_output();
    const Key key(&problem.key);
    CacheSorter sorter(key, tuning::kCacheSortItems, context.meter());
    for (const std::size_t most : {1, 4}) {
      Bytes input = problem.items;
      const Items source{input.data(), kCount, problem.item_bytes};
      Buckets buckets(key);
      std::vector<Word> cursors(most);
      std::vector<std::size_t> starts{0, kCount};
      Bytes scratch = input;
      if (most > 1) {
        const std::span sample = sorter.tables().first(100 * keys.columns);
        sample_keys(key, source, sample);
        buckets.fit(most, sample, sorter.tables().last(100), sorter.words());
        count_buckets(buckets, source, cursors.data());
        starts.resize(most + 1);
        std::partial_sum(cursors.begin(), cursors.end(), starts.begin() + 1);
        std::copy_n(starts.begin(), most, cursors.begin());
        scatter_items(buckets, source, cursors.data(), scratch.data());
      }
      const std::size_t spare = ++variant % 3 * 3500 * source.size;
      sort_early(context, sorter, {buckets, scratch.data(), starts}, ~BucketSet(), source,
                 std::span(input).first(spare));
      EXPECT_TRUE(scratch == right) << keys.name << ", in " << most << " buckets";
      EXPECT_TRUE(std::equal(input.begin() + spare, input.end(), problem.items.begin() + spare));
    }
  }
}

TEST(Buckets, TablesStayWithinTheDocumentedSize) {
  if (world().size() > 2) GTEST_SKIP() << "it takes long arrays to fill the tables";
  // A one-sided transport also has a mailbox.
  const std::size_t shared_kib = world().transport->symmetric_heap() != nullptr ? 512 : 128;
  std::vector<Word> keys(1 << 20);
  auto* items = reinterpret_cast<std::byte*>(keys.data());
  for (const int threads : {1, 2, 8}) {
    for (std::size_t at = 0; at < keys.size(); ++at) keys[at] = scramble(at);
    Context context(*world().transport, {0, threads, 0, {}, 0});
    const SortArgs args{{items, keys.size(), 8}, items, keys.size(), Key(nullptr)};
    EXPECT_EQ(tuned()({context, args, items, nullptr}).message, "");
    EXPECT_LE(context.transport.stats.extra_bytes - args.in.bytes(), (shared_kib + 112 * threads)
                                                                         << 10);
  }
}

}  // namespace
}  // namespace tidesort::test
