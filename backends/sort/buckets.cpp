#include "sort/buckets.hpp"

#include <algorithm>
#include <bit>
#include <limits>

namespace tidesort {
namespace {

using tuning::kQuantiles;

static_assert(tuning::kMostBuckets <= std::numeric_limits<Bucket>::max());
static_assert(std::has_single_bit(kQuantiles));

Word just_below(Word word) { return word > 0 ? word - 1 : word; }
Word just_above(Word word) { return word < ~Word{0} ? word + 1 : word; }

}  // namespace

void Buckets::fit(std::size_t most, std::span<const Word> sample, std::span<Word> spare,
                  const WordSorter& sorter) {
  prefix_.fit(sample, spare, sorter);
  fit_spacing(most, spare);
  with_map([&](auto bucket_of) {
    for (std::size_t at = 0; at < marks_.size(); ++at) {
      marks_[at] = static_cast<Bucket>(bucket_of(spare[at * spare.size() / marks_.size()]));
    }
  });
}

// Whether these buckets have their share of the sample, and over a quarter of the rest too. That is
// too much for chance. A heavy key's own bucket is never too full, since it needs no sorting.
bool Buckets::is_overfull(std::size_t first, std::size_t end, std::uint64_t items,
                          std::uint64_t total) const {
  const auto inside = [=](std::size_t bucket) { return first <= bucket && bucket < end; };
  if (has_heavy_key_ && inside(marks_[marks_.size() / 2])) return false;
  const std::uint64_t promised = total * std::ranges::count_if(marks_, inside) / marks_.size();
  return items > promised + (total - promised) / 4;
}

// Takes the fastest spacing that does not crowd many keys into a few buckets.
void Buckets::fit_spacing(std::size_t most, std::span<const Word> prefixes) {
  const Word median = prefixes[prefixes.size() / 2];
  spacing_ = Spacing::even;
  has_heavy_key_ = copies_of_median(prefixes) > prefixes.size() / 8 * 7;
  if (has_heavy_key_) {
    // One heavy key gets a bucket of its own, between those of all lesser and all greater keys.
    count_ = std::min<std::size_t>(most, 4);
    scales_[0] = Scale({just_below(median), just_above(median)}, count_);
    return;
  }
  count_ = most;
  const Extent extent{just_below(prefixes.front()), just_above(prefixes.back())};
  quantiles_[0] = extent.low;
  scales_[0] = Scale(extent, count_);
  if (count_ < kQuantiles || !is_crowded(prefixes)) return;
  spacing_ = Spacing::logarithmic;
  scales_[0] = Scale({0, log_of(extent.high - extent.low)}, count_);
  if (is_crowded(prefixes)) fit_quantiles(prefixes);
}

// Whether many keys of the sample share a bucket with several times as many others as they should.
// Equal keys do not count, since no choice of buckets would part them.
bool Buckets::is_crowded(std::span<const Word> prefixes) const {
  const std::size_t too_many = 4 + 4 * prefixes.size() / count_;
  return with_map([&](auto bucket_of) {
    std::size_t crowded = 0;
    for (std::size_t begin = 0, end = 0; begin < prefixes.size(); begin = end) {
      const std::size_t bucket = bucket_of(prefixes[begin]);
      while (end < prefixes.size() && bucket_of(prefixes[end]) == bucket) ++end;
      if (end - begin > too_many && prefixes[begin] != prefixes[end - 1]) crowded += end - begin;
    }
    return crowded > prefixes.size() / 4;
  });
}

// A key that is several quantiles in a row gets the first of their ranges to itself.
void Buckets::fit_quantiles(std::span<const Word> prefixes) {
  spacing_ = Spacing::quantiles;
  count_ -= count_ % kQuantiles;
  std::array<Word, kQuantiles> lows{quantiles_[0]};
  for (std::size_t at = 1; at < kQuantiles; ++at) {
    lows[at] = std::max(prefixes[at * prefixes.size() / kQuantiles], just_above(lows[at - 1]));
    quantiles_[(kQuantiles + at) >> (std::countr_zero(at) + 1)] = lows[at];
  }
  for (std::size_t at = 0; at < kQuantiles; ++at) {
    const Word high = at + 1 < kQuantiles ? lows[at + 1] - 1 : just_above(prefixes.back());
    scales_[at] = Scale({lows[at], std::max(high, lows[at])}, count_ / kQuantiles);
  }
}

void Buckets::classify(Items items, Bucket* out) const {
  constexpr std::size_t kKeys = tuning::kKeysSearchedTogether;
  std::array<Word, tuning::kBlockItems> prefixes;
  prefix_.read(items, prefixes.data());
  std::size_t searched = 0;
  for (; prefers_blocks() && searched + kKeys <= items.count; searched += kKeys) {
    search_quantiles<kKeys>(&prefixes[searched], out + searched);
  }
  with_map([&](auto bucket_of) {
    for (std::size_t at = searched; at < items.count; ++at) {
      out[at] = static_cast<Bucket>(bucket_of(prefixes[at]));
    }
  });
}

std::size_t Buckets::of(const std::byte* item) const {
  Word prefix = 0;
  prefix_.read({item, 1, 0}, &prefix);
  return with_map([prefix](auto bucket_of) { return bucket_of(prefix); });
}

// Even strides let the processor run ahead and load the items, which are copied next anyway. A
// binary search of the whole run would wait for one cache miss after another.
std::size_t Buckets::count_before(std::size_t bucket, Items items, std::size_t stride) const {
  const auto search = [=](auto bucket_of) {
    std::size_t at = 0;
    while (at + stride <= items.count && bucket_of(items[at + stride - 1]) < bucket) at += stride;
    for (std::size_t half = stride / 2; half > 0; half /= 2) {
      if (at + half > items.count) continue;
      // A mask, since a branch would be mispredicted half of the time.
      at += half & -static_cast<std::size_t>(bucket_of(items[at + half - 1]) < bucket);
    }
    return at;
  };
  if (is_plain()) return with_plain(search);
  return search([this](const std::byte* item) { return of(item); });
}

}  // namespace tidesort
