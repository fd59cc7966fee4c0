// Which bucket a key belongs in. Buckets are ranges of keys, in order, so equal keys share one.
// Ranks that fit their buckets to the same sample get the same buckets. A poor sample costs time,
// but never changes the result.
//
// With at least kQuantiles buckets, none gets over 29/32 of the sample, unless all keys that it can
// get are equal.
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
  // Whether some buckets got far more of the `total` items than the sample promised. `starts` has
  // the number of items before every `stride`-th bucket.
  template <class Count>
  [[nodiscard]] bool misled_by_sample(std::span<const Count> starts, std::size_t stride,
                                      std::uint64_t total) const {
    for (std::size_t at = 0; at < starts.size(); ++at) {
      const std::uint64_t items = (at + 1 < starts.size() ? starts[at + 1] : total) - starts[at];
      if (items > total / 4 && is_overfull(at * stride, (at + 1) * stride, items, total))
        return true;
    }
    return false;
  }
  // Writes the buckets of at most kBlockItems items.
  void classify(Items items, Bucket* out) const;
  [[nodiscard]] std::size_t of(const std::byte* item) const;
  // How many of the items, which are in order of their buckets, come before `bucket`. The search
  // first advances by `stride`, which is a power of two.
  [[nodiscard]] std::size_t count_before(std::size_t bucket, Items items, std::size_t stride) const;

  // Whether a prefix is just an integer in the item. If so, `with_plain` calls `body` with a
  // function from an item to its bucket, which loops can inline.
  [[nodiscard]] bool is_plain() const { return prefix_.is_top_word() && key_.is_plain(); }
  // Whether `classify` is faster even then.
  [[nodiscard]] bool prefers_blocks() const { return spacing_ == Spacing::quantiles; }
  template <class Body>
  auto with_plain(Body body) const {
    const std::size_t offset = key_.top().offset;
    const auto with_type = [&]<class T>(T) {
      return with_map([&](auto map) {
        return body([map, offset, flip = key_.flipped_bits()](const std::byte* item) {
          return map(load<T>(item + offset) ^ flip);
        });
      });
    };
    return key_.top().bytes == sizeof(Word) ? with_type(Word{}) : with_type(std::uint32_t{});
  }

 private:
  // How the buckets' bounds are spaced, from the fastest to the most general.
  enum class Spacing : std::uint8_t { even, logarithmic, quantiles };

  // Calls `body` with the function from a prefix to its bucket.
  template <class Body>
  auto with_map(Body body) const {
    if (spacing_ == Spacing::even) return body(scales_[0]);
    if (spacing_ == Spacing::logarithmic) {
      return body([scale = scales_[0], low = quantiles_[0]](Word prefix) {
        return scale(log_of(std::max(prefix, low) - low));
      });
    }
    return body([this](Word prefix) {
      Bucket bucket = 0;
      search_quantiles<1>(&prefix, &bucket);
      return std::size_t{bucket};
    });
  }

  // Each step of a search waits for the one before, so the searches of several keys take turns.
  template <std::size_t kKeys>
  void search_quantiles(const Word* prefixes, Bucket* out) const {
    std::array<std::size_t, kKeys> nodes;
    nodes.fill(1);
#pragma GCC unroll 8
    for (std::size_t width = 1; width < tuning::kQuantiles; width *= 2) {
#pragma GCC unroll 8
      for (std::size_t at = 0; at < kKeys; ++at) {
        nodes[at] = 2 * nodes[at] + (prefixes[at] >= quantiles_[nodes[at]] ? 1 : 0);
      }
    }
    const std::size_t share = count_ / tuning::kQuantiles;
#pragma GCC unroll 8
    for (std::size_t at = 0; at < kKeys; ++at) {
      const std::size_t quantile = nodes[at] - tuning::kQuantiles;
      out[at] = static_cast<Bucket>(quantile * share + scales_[quantile](prefixes[at]));
    }
  }

  void fit_spacing(std::size_t most, std::span<const Word> prefixes);
  [[nodiscard]] bool is_overfull(std::size_t first, std::size_t end, std::uint64_t items,
                                 std::uint64_t total) const;
  [[nodiscard]] bool is_crowded(std::span<const Word> prefixes) const;
  void fit_quantiles(std::span<const Word> prefixes);

  const Key& key_;
  Prefix prefix_;
  std::size_t count_ = 1;
  Spacing spacing_ = Spacing::even;
  // Without quantiles, the first scale covers all buckets. With them, each has an equal share.
  std::array<Scale, tuning::kQuantiles> scales_;
  // The first is the start of the sample's range. The others are a search tree, in which node n has
  // the children 2n and 2n + 1, so that a step of the search needs no branch.
  std::array<Word, tuning::kQuantiles> quantiles_;
  std::array<Bucket, tuning::kSampleMarks> marks_;  // The buckets of evenly spaced sampled keys.
  bool has_heavy_key_ = false;                      // Whether nearly all of those keys are equal.
};

}  // namespace tidesort
