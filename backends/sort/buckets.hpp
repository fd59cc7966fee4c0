// Which bucket a key belongs in. Buckets are ranges of keys, in order, so equal keys share one.
// Ranks that fit their buckets to the same sample get the same buckets. A poor sample costs time,
// but never changes the result.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "sort/prefix.hpp"
#include "sort/scale.hpp"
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
  // The commonest case, in a form that loops can inline: equal widths over a word of the item.
  struct Plain {
    Scale scale;
    std::size_t offset;
    Word flip;

    std::size_t operator()(const std::byte* item) const {
      return scale(load<Word>(item + offset) ^ flip);
    }
  };
  [[nodiscard]] bool is_plain() const { return plain_; }
  [[nodiscard]] Plain plain() const {
    return {scales_[0], key_.spec().offset + key_.bytes() - sizeof(Word), key_.flipped_bits()};
  }
  [[nodiscard]] std::size_t of(const std::byte* item) const {
    if (plain_) return plain()(item);
    Bucket bucket = 0;
    classify({item, 1, 0}, &bucket);
    return bucket;
  }
  // How many of the items, which are in order of their buckets, come before `bucket`. The search
  // first advances by `stride`, which is a power of two.
  [[nodiscard]] std::size_t count_before(std::size_t bucket, Items items, std::size_t stride) const;

 private:
  [[nodiscard]] bool is_crowded(std::span<const Word> prefixes) const;
  void fit_quantiles(std::span<const Word> prefixes);

  const Key& key_;
  Prefix prefix_;
  std::size_t count_ = 1;
  bool by_quantile_ = false;
  bool plain_ = false;
  // Without quantiles, the first scale covers all buckets. With them, each has an equal share.
  std::array<Scale, tuning::kQuantiles> scales_;
  std::array<Word, tuning::kQuantiles> quantiles_;
};

}  // namespace tidesort
