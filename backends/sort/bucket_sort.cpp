#include "sort/bucket_sort.hpp"

#include <bit>
#include <limits>

namespace tidesort {

static_assert(tuning::kMostCountingSortWords <= std::numeric_limits<std::uint16_t>::max());

BucketSorter::BucketSorter(std::size_t longest, Meter* meter)
    : binned_(std::min(longest, tuning::kMostCountingSortWords), meter),
      cursors_(std::bit_ceil(binned_.size()), meter) {}

// With about one bin per word, a counting sort leaves each word close to its final position. An
// insertion sort finishes the order while it copies the words back.
void BucketSorter::counting_sort(std::span<Word> words) {
  const std::size_t count = words.size();
  Word low = words[0];
  Word high = low;
  for (const Word word : words) {
    low = std::min(low, word);
    high = std::max(high, word);
  }
  const auto shift = std::bit_width((high - low) / std::bit_ceil(count));
  const auto bin_of = [low, shift](Word word) { return (word - low) >> shift; };

  const std::span cursors(cursors_.data(), bin_of(high) + 1);
  std::fill(cursors.begin(), cursors.end(), 0);
  for (const Word word : words) ++cursors[bin_of(word)];
  unsigned start = 0;
  unsigned fullest = 0;
  for (std::uint16_t& cursor : cursors) {
    const unsigned held = cursor;
    cursor = static_cast<std::uint16_t>(start);
    start += held;
    fullest = std::max(fullest, held);
  }

  Word* binned = binned_.data();
  for (const Word word : words) binned[cursors[bin_of(word)]++] = word;
  if (fullest > tuning::kShortSort) sort_crowded_bins(cursors);
  for (std::size_t next = 0; next < count; ++next) {
    const Word word = binned[next];
    std::size_t at = next;
    for (; at > 0 && words[at - 1] > word; --at) words[at] = words[at - 1];
    words[at] = word;
  }
}

// Bins with many words would make the insertion sort quadratic, so they are sorted first. Most of
// them hold copies of one key, and are in order already.
void BucketSorter::sort_crowded_bins(std::span<const std::uint16_t> ends) {
  Word* begin = binned_.data();
  for (const std::uint16_t offset : ends) {
    Word* end = binned_.data() + offset;
    const auto held = static_cast<std::size_t>(end - begin);
    if (held > tuning::kShortSort && !std::is_sorted(begin, end)) vector_sort(begin, held);
    begin = end;
  }
}

}  // namespace tidesort
