// Every backend against a serial stable sort, byte for byte.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <random>

#include "sort/scramble.hpp"
#include "sort/word_sort.hpp"
#include "tests/problem.hpp"
#include "verify/verifier.hpp"

namespace tidesort::test {
namespace {

class Random {
 public:
  explicit Random(std::uint64_t seed) : random_(seed) {}

  std::size_t below(std::size_t bound) { return random_() % bound; }
  std::size_t one_of(std::initializer_list<std::size_t> values) {
    return values.begin()[below(values.size())];
  }

  // `total` items over the ranks: evenly, or at random with some ranks empty.
  Counts distribute(std::size_t total) {
    const std::size_t ranks = world().size();
    if (below(3) == 0 && total % ranks == 0) return each_rank(total / ranks);
    Counts edges{total};
    while (edges.size() < ranks) edges.push_back(below(3) == 0 ? edges.back() : below(total + 1));
    std::sort(edges.begin(), edges.end());
    std::adjacent_difference(edges.begin(), edges.end(), edges.begin());
    return edges;
  }

 private:
  std::mt19937_64 random_;
};

void copy_key(const void* item, void* key, void* field) {
  const auto& spec = *static_cast<const tidesort_key*>(field);
  std::memcpy(key, static_cast<const std::byte*>(item) + spec.offset,
              spec.columns * spec.column_bytes);
}

// Keys that tie in long prefixes, or whole, or are near the ends of their type.
void shape_keys(Random& random, Problem& problem, std::size_t key_bytes) {
  constexpr std::array<std::uint8_t, 6> kEdges{0x00, 0x00, 0xff, 0x80, 0x7f, 0xf8};
  const std::size_t style = random.below(5);
  const std::size_t period = random.one_of({1, 2, 5, 100});
  std::vector<std::size_t> choices(key_bytes);
  for (std::size_t& each : choices) each = random.one_of({1, 1, 1, 2, 256});
  problem.fill(random.below(1000), [&](std::size_t index, std::byte* item) {
    std::byte* key = item + problem.key.offset;
    for (std::size_t at = 0; at < key_bytes; ++at) {
      if (style == 1) key[at] = std::byte{kEdges.at(random.below(kEdges.size()))};
      if (style == 2) key[at] = static_cast<std::byte>(random.below(choices[at]));
      if (style == 3)
        key[at] = problem.items[index % period * problem.item_bytes + problem.key.offset + at];
      if (style == 4) key[at] = static_cast<std::byte>(at < 8 ? index / period >> (8 * at) : 0);
    }
  });
}

Problem random_problem(Random& random, std::size_t items_per_rank, std::size_t most_columns) {
  Problem problem;
  tidesort_key& key = problem.key;
  key.type = static_cast<int>(random.one_of({0, 0, 1, 2}));
  key.column_bytes = random.one_of({key.type == TIDESORT_FLOAT ? 2U : 1U, 2, 4, 8, 8, 8});
  key.columns = std::min(random.one_of({1, 1, 1, 2, 3, 32}), most_columns);
  key.big_endian = random.below(6) == 0 ? 1 : 0;
  const std::size_t key_bytes = key.columns * key.column_bytes;
  const std::size_t payload = random.one_of({0, 0, 1, 5, 8, 8, 16, 24, 12 * most_columns});
  problem.item_bytes = key_bytes + payload;
  key.offset = random.below(payload + 1);
  const std::size_t total = items_per_rank * world().size();
  problem.in_count = random.distribute(total);
  if (random.below(2) == 0) problem.out_count = random.distribute(total);
  shape_keys(random, problem, key_bytes);
  return problem;
}

// Pretends that the ranks sit on nodes of random sizes.
class Hosts {
 public:
  explicit Hosts(Random& random) : real_(world().transport->host) {
    const std::size_t odds = random.one_of({1, 2, 4, 1000});
    std::uint64_t host = 0;
    for (int rank = 0; rank < world().size(); ++rank) {
      host += random.below(odds) == 0 ? 1 : 0;
      if (rank == world().rank()) world().transport->host = host;
    }
  }
  Hosts(const Hosts&) = delete;
  Hosts& operator=(const Hosts&) = delete;
  ~Hosts() { world().transport->host = real_; }

 private:
  std::uint64_t real_;
};

TEST(Sort, AllBackendsAgreeOnRandomShapes) {
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed * 100 + world().size());
    expect_all_sort(
        random_problem(random, random.one_of({0, 1, 3, 40, 700}), seed % 10 == 0 ? 32 : 3));
  }
}

TEST(Sort, AnyLevelsNodesGroupsAndCallbackGiveTheSameBytes) {
  for (std::uint64_t seed = 0; seed < 150; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed * 100 + world().size());
    Problem problem = random_problem(random, random.one_of({0, 1, 2, 9, 150, 1500}), 32);
    tidesort_key field = problem.key;
    if (random.below(4) == 0) {
      problem.key.extract = copy_key;
      problem.key.arg = &field;
    }
    problem.options.levels = static_cast<int>(random.one_of({0, 1, 2, 2, 3, 3, 8}));
    const Hosts hosts(random);
    problem.options.group = world().rank() / static_cast<int>(random.one_of({1, 3, 5, 99, 99}));
    expect_backend_sorts(problem, tuned());
  }
}

TEST(Sort, LongArraysWithAndWithoutThreads) {
  if (world().size() > 2) GTEST_SKIP() << "local work does not depend on the ranks";
  for (std::uint64_t seed = 0; seed < 24; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed * 100 + world().size());
    Problem problem = random_problem(random, 135000, 2);
    problem.options.threads = static_cast<int>(random.one_of({1, 2, 3}));
    expect_backend_sorts(problem, tuned());
  }
}

// These are sorted at their own width: a whole array at once, or else each bucket.
TEST(Sort, BareKeysOfEachWidthAndSign) {
  for (std::size_t bytes = 1; bytes <= sizeof(Word); ++bytes) {
    for (const int type : {TIDESORT_UNSIGNED, TIDESORT_SIGNED}) {
      SCOPED_TRACE(10 * bytes + type);
      Random random(bytes * 100 + world().size());
      Problem problem{bytes, {type, 0, bytes, 1, 0, nullptr, nullptr}, {}, {}, {}};
      if (!std::has_single_bit(bytes)) problem.key = {type, 0, 1, bytes, 0, nullptr, nullptr};
      problem.in_count = random.distribute(20000);
      problem.options.levels = 1 + type;
      problem.fill(bytes);
      expect_backend_sorts(problem, tuned());
    }
  }
}

TEST(Sort, BucketsOfAnyLengthRangeAndCrowding) {
  Meter meter;
  WordSorter sorter(tuning::kCacheSortItems, &meter);
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed * 100 + world().rank());
    const std::size_t edge =
        random.one_of({1, tuning::kShortSort, 1024, tuning::kCacheSortItems - 1});
    const Word values = random.one_of({1, 2, 40, 1000, ~Word{0}});
    const auto noise_bits = random.one_of({0, 3, 20, 63});
    std::vector<Word> words(edge - 1 + random.below(3));
    for (Word& word : words) {
      word = scramble(random.below(values)) + random.below(Word{1} << noise_bits);
    }
    if (words.size() > 1 && seed % 4 == 0) words.front() = ~(words.back() = 0);
    std::vector<Word> right = words;
    std::sort(right.begin(), right.end());
    Extent extent;
    for (const Word word : words) extent.add(word);
    std::vector<Word> spare(words.size());
    sorter.sort(words, extent, spare.data());
    ASSERT_EQ(words, right);
  }
}

TEST(Sort, AThreadPoolRunsEachTaskOnceInEveryLoop) {
  ThreadPool pool(3);
  pool.start(SIZE_MAX);
  std::vector<int> runs(40);
  for (std::size_t tasks = 0; tasks <= runs.size(); ++tasks) {
    pool.run(tasks, [&](std::size_t task) { ++runs[task]; });
  }
  for (std::size_t task = 0; task < runs.size(); ++task) EXPECT_EQ(runs[task], runs.size() - task);
}

TEST(Sort, CasesThatBrokeOtherSorts) {
  for (auto& [name, problem] : hard_cases()) {
    SCOPED_TRACE(name);
    expect_all_sort(problem);
    problem.options.levels = 2;
    expect_backend_sorts(problem, tuned());
  }
}

TEST(Sort, ItemsOfOneMebibyte) {
  Problem problem{
      TIDESORT_MAX_ITEM_BYTES, {0, 0, 1, 1, 77, nullptr, nullptr}, each_rank(0), {}, {}};
  problem.in_count.front() += 3;
  problem.in_count.back() += 2;
  problem.fill(3);
  expect_all_sort(problem);
}

// Runs every backend on eight items per rank. `corrupt` makes the last rank's arguments wrong.
void expect_refusal(tidesort_status status, const std::string& cause,
                    const std::function<void(SortArgs&)>& corrupt) {
  Problem problem{16, {}, each_rank(8), {}, {}};
  problem.fill(4);
  for (const auto& [name, backend] : world().backends) {
    Bytes in = problem.my_input();
    in.reserve(2 * in.size());
    SortArgs args{{in.data(), 8, 16}, in.data(), 8, Key(nullptr)};
    if (world().rank() == world().size() - 1) corrupt(args);
    Context context(*world().transport, {});
    const SortResult result = backend({context, args, in.data(), nullptr});
    EXPECT_EQ(result.status, status) << name;
    EXPECT_NE(result.message.find(cause), std::string::npos) << name << ": " << result.message;
    EXPECT_TRUE(in == problem.my_input()) << name;
  }
}

TEST(Sort, AnErrorOnOneRankReachesAllAndLeavesTheInput) {
  const int total = 8 * world().size();
  const std::string last = "rank " + std::to_string(world().size() - 1);
  expect_refusal(
      TIDESORT_MISMATCH,
      "bring " + std::to_string(total) + " items in all, but ask for " + std::to_string(total + 1),
      [](SortArgs& args) { ++args.out_count; });
  expect_refusal(TIDESORT_BAD_ARGUMENT, last + ": a key of 8 bytes at offset 9",
                 [](SortArgs& args) {
                   const tidesort_key key{0, 0, 8, 1, 9, nullptr, nullptr};
                   args.key = Key(&key);
                 });
  expect_refusal(TIDESORT_BAD_ARGUMENT, last + ": key type 9", [](SortArgs& args) {
    const tidesort_key key{9, 0, 8, 1, 0, nullptr, nullptr};
    args.key = Key(&key);
  });
  expect_refusal(TIDESORT_BAD_ARGUMENT, "0 bytes", [](SortArgs& args) { args.in.size = 0; });
  expect_refusal(TIDESORT_BAD_ARGUMENT, "null", [](SortArgs& args) { args.out = nullptr; });
  expect_refusal(TIDESORT_BAD_ARGUMENT, "negative",
                 [](SortArgs& args) { args.in.count = SIZE_MAX; });
  if (world().size() > 1) {
    expect_refusal(TIDESORT_MISMATCH, last + " has 8-byte items",
                   [](SortArgs& args) { args.in.size = 8; });
  }
}

TEST(SymmetricHeap, ScratchThatCannotBeHadIsAnErrorEverywhere) {
  expect_refusal(TIDESORT_NO_MEMORY, "SHMEM_SYMMETRIC_SIZE",
                 [](SortArgs& args) { args.in.count = args.out_count = std::size_t{1} << 30; });
}

TEST(Large, Over2GiBFromOneRankToAnother) {
  constexpr std::size_t kItemBytes = 1000;
  constexpr std::size_t kCount = 2'300'000;
  const int rank = world().rank();
  const tidesort_key key{};
  for (const auto& [name, backend] : world().backends) {
    Bytes items(kCount * kItemBytes);
    const std::size_t in_count = rank == 0 ? kCount : 0;
    for (std::size_t index = 0; index < in_count; ++index) {
      store<std::uint64_t>(&items[index * kItemBytes], index * 7919 % 1000);
      store<std::uint64_t>(&items[(index + 1) * kItemBytes - 8], index);
    }
    const tidesort_expectation expected{digest_of(items.data(), in_count, kItemBytes),
                                        kCount - in_count, kItemBytes - 8, 8};
    const SortArgs args{
        {items.data(), in_count, kItemBytes}, items.data(), expected.count, Key(&key)};
    Context context(*world().transport, {});
    EXPECT_EQ(backend({context, args, items.data(), nullptr}).message, "") << name;
    const RankOutput output{rank, items.data(), expected.count, kItemBytes, &key, &expected};
    EXPECT_EQ(verify(world().fold, output).reason, "") << name;
  }
}

}  // namespace
}  // namespace tidesort::test
