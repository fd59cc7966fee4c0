// Keys that crowd into one bucket must not cost much more than others. The cost is the number of
// times that the sort calls back for a key.
#include <gtest/gtest.h>

#include <numeric>
#include <utility>

#include "sort/scatter.hpp"
#include "sort/scramble.hpp"
#include "sort/tree.hpp"
#include "tests/problem.hpp"

namespace tidesort::test {
namespace {

constexpr std::size_t kCrowd = 120000;  // Every rank count that runs these tests divides it.

// Who brings the items, and who asks for them.
struct Shares {
  const char* name;
  Counts brought, asked;
};

std::vector<Shares> ways_to_share() {
  const Counts even = each_rank(kCrowd / world().size());
  if (world().size() == 1) return {{"alone", even, {}}};
  Counts first = each_rank(0);
  first.front() = kCrowd;
  Counts others = each_rank(kCrowd / (world().size() - 1));
  others.front() = 0;
  return {{"in place", even, {}}, {"from rank 0", first, even}, {"away from it", first, others}};
}

struct KeyReads {
  std::size_t key_bytes;
  std::uint64_t count = 0;
};

// Collective. Checks the sort of these keys, and returns the reads of each on all ranks together.
double reads_per_key(const std::vector<Word>& keys, const Shares& shares, int levels) {
  KeyReads reads{keys.size() / kCrowd * sizeof(Word)};
  Problem problem{reads.key_bytes + 4,
                  {0, 0, 8, keys.size() / kCrowd, 0, nullptr, &reads},
                  shares.brought,
                  shares.asked,
                  {}};
  problem.options.levels = levels;
  problem.fill(3, [&](std::size_t index, std::byte* item) {
    std::memcpy(item, &keys[index * problem.key.columns], reads.key_bytes);
  });
  const Bytes right = problem.my_output();
  problem.key.extract = [](const void* item, void* key, void* arg) {
    auto& reads = *static_cast<KeyReads*>(arg);
    std::memcpy(key, item, reads.key_bytes);
    ++reads.count;
  };
  expect_backend_gives(problem, tuned(), right);
  const auto all = Tree::of_all(*world().transport).allreduce(reads.count, std::plus<>{});
  return static_cast<double>(all) / kCrowd;
}

// Keys of a mass and then a halo, which is more significant.
std::vector<Word> halo_keys(Word (*halo_of)(Word percent, Word bits)) {
  std::vector<Word> keys;
  for (std::size_t at = 0; at < kCrowd; ++at) {
    keys.push_back(scramble(3 * at));
    keys.push_back(halo_of(scramble(3 * at + 1) % 100, scramble(3 * at + 2)));
  }
  return keys;
}

TEST(Crowding, LargeHalosCostAtMostTwiceAsMuch) {
  if (world().size() != 4) GTEST_SKIP() << "one rank count is enough";
  const auto plain = halo_keys([](Word, Word bits) { return 1 + bits % 1000000; });
  const auto one = halo_keys([](Word p, Word bits) { return p < 45 ? 0 : 1 + bits % 1000000; });
  const auto three = halo_keys([](Word p, Word bits) { return p < 90 ? scramble(p / 30) : bits; });
  for (const Shares& shares : ways_to_share()) {
    SCOPED_TRACE(shares.name);
    const double usual = reads_per_key(plain, shares, 1);
    EXPECT_LE(reads_per_key(one, shares, 1), 2 * usual);
    EXPECT_LE(reads_per_key(three, shares, 1), 2 * usual);
  }
}

std::vector<Word> uniform_keys() {
  std::vector<Word> keys(kCrowd);
  for (std::size_t at = 0; at < kCrowd; ++at) keys[at] = scramble(at) >> 24;
  return keys;
}

// The positions among `count` items that a sample of so many keys reads.
std::vector<Word> sampled_positions(std::size_t count, std::size_t keys, bool shared) {
  std::vector<Word> positions(count);
  std::iota(positions.begin(), positions.end(), 0);
  std::vector<Word> sample(keys);
  sample_keys(Key(nullptr), {reinterpret_cast<std::byte*>(positions.data()), count, 8}, sample);
  const auto edge = [=](std::size_t at) { return count / keys * at + std::min(at, count % keys); };
  for (std::size_t at = 0; shared && at < keys; ++at) {
    sample[at] = edge(at) + scramble(at) % (edge(at + 1) - edge(at));
  }
  return sample;
}

// Each scatter of the first `held` keys samples only outliers, and parts only them from the rest.
std::vector<Word> keys_against_the_sampler(std::size_t held) {
  std::vector<Word> keys = uniform_keys();
  std::vector<std::size_t> left(kCrowd);
  std::iota(left.begin(), left.end(), 0);
  const std::size_t first_sample =
      std::max(4 * tuning::kQuantiles, tuning::kBucketsPerPart * world().size());
  for (Word depth = 0; depth < 40; ++depth) {
    const Word outlier = (Word{1} << 63) - 2 * depth;
    const std::size_t sampled = depth > 0 ? tuning::kMostInnerBuckets : first_sample;
    for (const Word at :
         sampled_positions(left.size(), sampled, depth == 0 && world().size() > 1)) {
      keys[left[at]] = outlier;
    }
    std::erase_if(left, [&](std::size_t at) { return keys[at] == outlier || at >= held; });
  }
  return keys;
}

Word unscramble(Word bits) {
  const auto unshift = [](Word word, int by) { return word ^ word >> by ^ word >> 2 * by; };
  bits = unshift(bits, 31) * 0x319642b2d24d8ec3;
  bits = unshift(bits, 27) * 0x96de1b173f119089;
  return unshift(bits, 30) * 0xf1de83e19937733d - 1;
}

// Changes one outlier, so that the keys' hash is 0 and the second sample is the first again. It
// stays above all others, which takes a few tries with the last key.
void spoil_the_hash(std::vector<Word>& keys) {
  Word& outlier = *std::ranges::max_element(keys);
  do {
    ++keys.back();
    Word others = -scramble(outlier);
    for (const Word key : keys) others += scramble(key);
    outlier = unscramble(-others);
  } while (outlier < Word{1} << 63);
}

TEST(Crowding, KeysLaidOutAgainstTheSamplerCostAFewPassesMore) {
  if (world().size() != 1 && world().size() != 4) GTEST_SKIP() << "it samples alone, or shared";
  for (const Shares& shares : ways_to_share()) {
    SCOPED_TRACE(shares.name);
    std::vector<Word> keys = keys_against_the_sampler(shares.brought.front());
    const double usual = reads_per_key(uniform_keys(), shares, 1);
    const double misled_once = reads_per_key(keys, shares, 1);
    spoil_the_hash(keys);
    const double always_misled = reads_per_key(keys, shares, 1);
    SCOPED_TRACE(testing::Message() << usual << ", " << misled_once << " and " << always_misled);
    EXPECT_GT(misled_once, usual + 2) << "the first sample was not misled";
    EXPECT_LE(misled_once, 3 * usual);
    EXPECT_GT(always_misled, misled_once + 2) << "the second sample was not misled";
    EXPECT_LE(always_misled, 5 * usual);
  }
}

}  // namespace
}  // namespace tidesort::test
