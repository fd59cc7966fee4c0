// Selection, through the shared library, beside a serial sort.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <string>

#include "tests/cluster.hpp"
#include "tidesort.h"

namespace tidesort::test {
namespace {

using Places = std::vector<std::uint64_t>;

std::size_t total_of(const Counts& counts) { return std::reduce(counts.begin(), counts.end()); }

struct Selecting {
  Selecting() { EXPECT_EQ(tidesort_create(MPI_COMM_WORLD, nullptr, &context), TIDESORT_OK); }
  ~Selecting() { tidesort_destroy(context); }

  // Returns the most memory that any rank added.
  std::uint64_t expect_right(Problem problem, const Places& places) const {
    const std::size_t size = problem.item_bytes;
    const Bytes mine = problem.my_input();
    Bytes out((places.size() + 1) * size, std::byte{0xa5});
    EXPECT_EQ(tidesort_select(context, mine.data(), mine.size() / size, size, &problem.key,
                              places.data(), places.size(), out.data()),
              TIDESORT_OK)
        << tidesort_message(context);
    EXPECT_TRUE(mine == problem.my_input());
    EXPECT_EQ(tidesort_last_stats(context).data_messages, 0);
    Bytes first = out;
    MPI_Bcast(first.data(), static_cast<int>(first.size()), MPI_BYTE, 0, MPI_COMM_WORLD);
    EXPECT_TRUE(out == first);
    const std::uint64_t most = greatest_of_ranks(tidesort_last_stats(context).extra_bytes);
    if (world().rank() > 0) return most;
    problem.key.extract = watched ? nullptr : problem.key.extract;
    problem.out_count = each_rank(0);
    problem.out_count[0] = total_of(problem.in_count);
    const Bytes sorted = problem.my_output();
    Bytes right(out.size(), std::byte{0xa5});
    for (std::size_t at = 0; at < places.size(); ++at)
      std::copy_n(&sorted[places[at] * size], size, &right[at * size]);
    EXPECT_TRUE(out == right);
    return most;
  }

  void expect_error(tidesort_status status, tidesort_status right, const std::string& cause) const {
    const std::string message = tidesort_message(context);
    EXPECT_EQ(status, right) << cause;
    EXPECT_NE(message.find(cause), std::string::npos) << message;
    const std::uint64_t hash = std::hash<std::string>{}(message);
    EXPECT_EQ(greatest_of_ranks(hash), hash);
  }

  tidesort_context* context = nullptr;
  bool watched = false;  // Whether the key's callback only counts, and the reference must not.
};

// Items of 24 random bytes, whose first word is `key_of(index)`. Only two ranks hold any.
template <class KeyOf>
Problem on_two_ranks(std::size_t total, KeyOf key_of) {
  Problem problem;
  problem.item_bytes = 24;
  problem.in_count = each_rank(0);
  problem.in_count.back() = total / 3;
  problem.in_count[world().size() / 3] += total - total / 3;
  problem.fill(1, [&](std::size_t index, std::byte* item) { store<Word>(item, key_of(index)); });
  return problem;
}

Word mixed(std::size_t index) { return index * 0x9e3779b97f4a7c15; }

TEST(Select, HardCasesMatchASerialSort) {
  const Selecting selecting;
  std::mt19937_64 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  for (const auto& [name, problem] : hard_cases()) {
    SCOPED_TRACE(name);
    const std::size_t total = total_of(problem.in_count);
    Places places;
    if (total > 0) places = {total - 1, random() % total, 0, total / 2, total / 2};
    selecting.expect_right(problem, places);
  }
}

TEST(Select, FewPlacesKeepFewItems) {
  constexpr std::size_t kTotal = 45'000;
  const Selecting selecting;
  using KeyOf = Word (*)(std::size_t);
  for (const KeyOf key_of : std::initializer_list<KeyOf>{
           mixed, [](std::size_t at) { return Word{at}; }, [](std::size_t) { return Word{0}; },
           [](std::size_t at) { return Word{0} - at % 2; }}) {
    const Problem problem = on_two_ranks(kTotal, key_of);
    // The records of all the items of the fuller rank would take at least twice as much.
    EXPECT_LT(selecting.expect_right(problem, {0, 999, kTotal / 2, kTotal / 4 * 3, kTotal - 1}),
              480'000);
  }
}

TEST(Select, LongKeysThatShareTheirTopWord) {
  Problem problem = on_two_ranks(15'000, [](std::size_t at) { return mixed(at) % 100; });
  problem.key.columns = 2;
  for (std::size_t at = 0; at < 15'000; ++at) store<Word>(&problem.items[24 * at + 8], at % 3);
  Selecting().expect_right(problem, {4999, 5000, 12'345});
}

TEST(Select, MorePlacesThanOneSearchTakes) {
  Places places(9000);
  std::iota(places.rbegin(), places.rend(), 0);
  Selecting().expect_right(on_two_ranks(9000, mixed), places);
}

// The callback shows which items were sampled, and those then get the least key.
TEST(Select, KeysBuiltAgainstEverySampleCostOnlyMemory) {
  constexpr std::size_t kTotal = 18'000;
  std::vector<int> reads(kTotal);
  Problem problem = on_two_ranks(kTotal, mixed);
  for (std::size_t at = 0; at < kTotal; ++at) store<Word>(&problem.items[24 * at + 8], at);
  problem.key.arg = reads.data();
  problem.key.extract = [](const void* item, void* key, void* counts) {
    std::memcpy(key, item, sizeof(Word));
    ++static_cast<int*>(counts)[load<Word>(static_cast<const std::byte*>(item) + 8)];
  };
  Selecting selecting;
  selecting.watched = true;
  const std::uint64_t honest = selecting.expect_right(problem, {kTotal / 2});
  std::uint64_t fooled = 0;
  for (std::size_t round = 0; round < tuning::kMostBracketRounds; ++round) {
    MPI_Allreduce(MPI_IN_PLACE, reads.data(), kTotal, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    const int passes = std::ranges::min(reads);
    for (std::size_t at = 0; at < kTotal; ++at) {
      if (std::exchange(reads[at], 0) > passes) store<Word>(&problem.items[24 * at], 0);
    }
    fooled = selecting.expect_right(problem, {kTotal / 2});
  }
  EXPECT_GT(fooled, honest);
}

TEST(Select, AnItemFillsAPlaceForEachUnitOfItsWeight) {
  constexpr std::size_t kCount = 6000;
  const std::size_t total = kCount * world().size();
  std::vector<std::int16_t> keys(total);
  std::vector<double> weights(total);
  Places right;
  for (std::size_t at = 0; at < total; ++at) {
    keys[at] = static_cast<std::int16_t>(mixed(at) >> 48);
    weights[at] = at == 77 ? 900 : static_cast<double>(at % 4) * 0.2;
    right.insert(right.end(), static_cast<std::size_t>(std::ceil(weights[at] / 0.5)), at);
  }
  std::ranges::stable_sort(right, [&](auto a, auto b) { return keys[a] > keys[b]; });
  const std::size_t first = kCount * world().rank();
  const tidesort_field field{sizeof field, TIDESORT_SIGNED, 0, 2, 1, 0, &keys[first], 0};
  const std::uint64_t heavy = std::ranges::find(right, 77) - right.begin();
  const Places places{0, heavy - 1, heavy, heavy + 1799, heavy + 1800, right.size() - 1};
  const tidesort_field masses{sizeof masses, TIDESORT_FLOAT, 0, 8, 0, 0, &weights[first], 0};
  Places found(places.size());
  const Selecting selecting;
  EXPECT_EQ(tidesort_select_indices(selecting.context, &field, 1, kCount, &masses, 0.5,
                                    places.data(), places.size(), found.data()),
            TIDESORT_OK);
  for (std::size_t at = 0; at < places.size(); ++at) EXPECT_EQ(found[at], right[places[at]]);
}

TEST(Select, AWrongCallFailsAlikeOnAllRanks) {
  const Selecting call;
  const bool last = world().rank() + 1 == world().size();
  const Word item = 5;
  Word out = 7;
  const auto plain = [&](const void* items, std::size_t size, std::uint64_t place, void* to) {
    return tidesort_select(call.context, items, 1, size, nullptr, &place, 1, to);
  };
  call.expect_error(plain(&item, 8, world().size(), &out), TIDESORT_BAD_ARGUMENT, "out of range");
  call.expect_error(plain(last ? nullptr : &item, 8, 0, &out), TIDESORT_BAD_ARGUMENT, "1 items");
  call.expect_error(plain(&item, 8, 0, last ? nullptr : &out), TIDESORT_BAD_ARGUMENT, "1 results");
  call.expect_error(plain(&item, last ? 4 : 8, 0, &out), TIDESORT_BAD_ARGUMENT, "does not fit");
  if (world().size() > 1)
    call.expect_error(plain(&item, 8, last ? 1 : 0, &out), TIDESORT_MISMATCH, "checksum");

  const tidesort_field field{sizeof field, TIDESORT_UNSIGNED, 0, 8, 0, 0, &item, 0};
  const std::uint64_t place = 0;
  const auto weighted = [&](double weight, double unit, const tidesort_field* fields,
                            int type = TIDESORT_FLOAT) {
    const tidesort_field mass{sizeof mass, type, 0, 8, 0, 0, &weight, 0};
    return tidesort_select_indices(call.context, fields, 1, 1, &mass, unit, &place, 1, &out);
  };
  for (const double weight : {-1.0, std::nan(""), HUGE_VAL, 1e19})
    call.expect_error(weighted(last ? weight : 1, 1, &field), TIDESORT_BAD_ARGUMENT, "weight 0");
  call.expect_error(weighted(1, 1, &field, TIDESORT_BYTES), TIDESORT_BAD_ARGUMENT, "the type 3");
  call.expect_error(weighted(1, 0, &field), TIDESORT_BAD_ARGUMENT, "the unit");
  call.expect_error(weighted(0, 1, &field), TIDESORT_BAD_ARGUMENT, "there are 0");
  call.expect_error(weighted(1, 1, nullptr), TIDESORT_BAD_ARGUMENT, "no fields");
  if (world().size() > 1)
    call.expect_error(weighted(4e18, 1, &field), TIDESORT_BAD_ARGUMENT, "a larger unit");
  EXPECT_EQ(out, 7);
}

TEST(Select, ARankWithoutMemoryFailsAllRanks) {
  const Selecting call;
  std::vector<Word> keys(5000);
  std::iota(keys.begin(), keys.end(), 0);
  // So many places need the second, larger block too.
  Places places(100);
  for (std::size_t at = 0; at < places.size(); ++at) places[at] = at * 50 * world().size();
  Places out(places.size());
  tidesort_status status = TIDESORT_NO_MEMORY;
  std::uint64_t skipped = 0;
  for (; status == TIDESORT_NO_MEMORY; ++skipped) {
    const FailingAllocations failing(skipped, world().rank() == 0 ? 1 : 0);
    status = tidesort_select(call.context, keys.data(), keys.size(), 8, nullptr, places.data(),
                             places.size(), out.data());
  }
  EXPECT_EQ(status, TIDESORT_OK);
  EXPECT_GT(skipped, 10);
  EXPECT_EQ(out.back(), 4950);
}

}  // namespace
}  // namespace tidesort::test
