// Which bucket a key belongs in. Buckets are ranges of keys, in order, so equal keys share one.
// Ranks that fit their buckets to the same sample get the same buckets. A poor sample costs time,
// but never changes the result.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "sort/prefix.hpp"
#include "tuning.hpp"

namespace tidesort {

using Bucket = std::uint16_t;

class Buckets {
 public:
  // There is one bucket until they are fitted.
  explicit Buckets(const Key& key) : key_(key), prefix_(key) {}

  // Makes at most `most` buckets. `sample` holds the words of one key after another, and `spare`
  // has one word for each of those keys.
  void fit(std::size_t most, std::span<const Word> sample, std::span<Word> spare,
           const WordSorter& sorter);
  void make_one() { count_ = 1; }

  [[nodiscard]] std::size_t count() const { return count_; }
  // Writes the buckets of at most kBlockItems items.
  void classify(Items items, Bucket* out) const;
  [[nodiscard]] Bucket of(const std::byte* item) const {
    Bucket bucket = 0;
    classify({item, 1, 0}, &bucket);
    return bucket;
  }
  // The first item from `begin` on whose bucket is `bucket` or later, in items that are in order of
  // their buckets. The search starts `guess` items after `begin`.
  [[nodiscard]] std::size_t find(Items items, std::size_t bucket, std::size_t begin,
                                 std::size_t guess) const;

 private:
  // Divides a range of prefixes into buckets of equal width. Those outside go to the nearer end.
  struct Scale {
    Word low, high;
    Word factor;
    int shift;

    static Scale over(Word low, Word high, std::size_t buckets);
    Word operator()(Word prefix) const {
      return ((std::min(std::max(prefix, low), high) - low) >> shift) * factor >> 32;
    }
  };

  [[nodiscard]] bool is_crowded(std::span<const Word> prefixes) const;
  void fit_quantiles(std::span<const Word> prefixes);

  const Key& key_;
  Prefix prefix_;
  std::size_t count_ = 1;
  bool by_quantile_ = false;
  // Without quantiles, the first scale covers all buckets. With them, each has an equal share.
  std::array<Scale, tuning::kQuantiles> scales_;
  std::array<Word, tuning::kQuantiles> quantiles_;
};

}  // namespace tidesort
