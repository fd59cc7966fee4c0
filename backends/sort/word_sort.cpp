#include "sort/word_sort.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>

#include "sort/scale.hpp"
#include "tuning.hpp"

namespace tidesort {
namespace {

static_assert(tuning::kCacheSortItems <= std::numeric_limits<std::uint16_t>::max());

constexpr std::size_t kLanes = sizeof(Word) / sizeof(std::uint16_t);

// Four bins for every three words.
std::size_t bins_for(std::size_t words) { return (words + 2) / 3 * kLanes; }

// An exclusive prefix sum, of four counts at a time. Returns whether a bin has kShortSort or more.
bool counts_to_starts(std::span<std::uint16_t> counts) {
  static_assert(std::has_single_bit(tuning::kShortSort));
  constexpr Word kOnes = 0x0001000100010001;
  Word before = 0;
  Word any = 0;
  for (std::size_t at = 0; at < counts.size(); at += kLanes) {
    const auto four = load<Word>(reinterpret_cast<const std::byte*>(&counts[at]));
    const Word starts = ((four << 16) + before) * kOnes;
    std::memcpy(&counts[at], &starts, sizeof starts);
    before += four * kOnes >> 48;
    any |= four;
  }
  return (any & ~(kOnes * (tuning::kShortSort - 1))) != 0;
}

// Puts `word` in its place among the first `count` words, which are sorted.
inline void insert_word(Word* words, std::size_t count, Word word) {
  for (; count > 0 && words[count - 1] > word; --count) words[count] = words[count - 1];
  words[count] = word;
}

// Leaves the greater of the two in `kept`, and returns the lesser.
inline Word keep_greater(Word& kept, Word word) {
  const Word lesser = word < kept ? word : kept;
  kept ^= word ^ lesser;
  return lesser;
}

// An insertion sort for words that are close to their places. The three greatest so far stay in
// registers, where a word passes them without a branch.
void insert_nearby(const Word* from, std::span<Word> to) {
  Word first = 0;
  Word second = 0;
  Word third = 0;
  const auto pass = [&](Word word) {
    return keep_greater(first, keep_greater(second, keep_greater(third, word)));
  };
  for (std::size_t at = 0; at < 3; ++at) pass(from[at]);
  const std::size_t rest = to.size() - 3;
  for (std::size_t at = 0; at < rest; ++at) insert_word(to.data(), at, pass(from[at + 3]));
  to[rest] = first;
  to[rest + 1] = second;
  to[rest + 2] = third;
}

}  // namespace

WordSorter::WordSorter(std::size_t longest, Meter* meter) : cursors_(bins_for(longest), meter) {}

#ifdef TIDESORT_WITHOUT_HIGHWAY
// The Python binding warns if the library has this symbol.
extern "C" const int tidesort_without_highway = 1;
#endif

// With about one bin per word, a counting sort leaves each word close to its final position. An
// insertion sort finishes the order while it copies the words back.
void WordSorter::sort(std::span<Word> words, Extent extent, Word* spare) {
  if (words.size() <= tuning::kShortSort) {
    for (std::size_t at = 1; at < words.size(); ++at) insert_word(words.data(), at, words[at]);
    return;
  }
  if (std::is_sorted(words.begin(), words.end())) return;
  const std::span cursors(cursors_.data(), bins_for(words.size()));
  const Scale bin_of(extent, cursors.size());
  std::fill(cursors.begin(), cursors.end(), 0);
  for (const Word word : words) ++cursors[bin_of(word)];
  const bool crowded = counts_to_starts(cursors);
  for (const Word word : words) spare[cursors[bin_of(word)]++] = word;
  if (crowded) sort_crowded_bins(spare, cursors);
  insert_nearby(spare, words);
}

// Bins with many words would make the insertion sort quadratic, so they are sorted first. Most of
// them hold copies of one key, and are in order already.
void WordSorter::sort_crowded_bins(Word* binned, std::span<const std::uint16_t> ends) const {
  std::size_t begin = 0;
  for (const std::size_t end : ends) {
    const std::span bin(binned + begin, binned + end);
    if (bin.size() > tuning::kShortSort && !std::ranges::is_sorted(bin)) vector_sort(bin);
    begin = end;
  }
}

}  // namespace tidesort
