#include "sort/cache_sort.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>
#include <utility>

#include "sort/bare_sort.hpp"
#include "tuning.hpp"

namespace tidesort {
namespace {

constexpr int kPositionBits = std::bit_width(tuning::kCacheSortItems - 1);
constexpr Word kPositionMask = (Word{1} << kPositionBits) - 1;

constexpr auto are_tied = [](Word entry, Word other) { return (entry ^ other) <= kPositionMask; };

void gather_items(Items items, std::span<const Word> entries, std::byte* to) {
  with_size(items.size, [&](auto size) {
    const std::byte* from = items.data;
    std::byte* next = to;
    for (const Word entry : entries) {
      std::memcpy(next, from + (entry & kPositionMask) * size, size);
      next += size;
    }
  });
}

// Follows each cycle of the permutation, and marks the entries that are done with their own places.
void permute_items(std::byte* items, std::size_t size, std::span<Word> entries) {
  for (std::size_t first = 0; first < entries.size(); ++first) {
    for (std::size_t at = first;;) {
      const std::size_t from = std::exchange(entries[at], at) & kPositionMask;
      if (from == first) break;
      std::swap_ranges(items + at * size, items + (at + 1) * size, items + from * size);
      at = from;
    }
  }
}

}  // namespace

CacheSorter::CacheSorter(const Key& key, std::size_t capacity, Meter* meter)
    : key_(key), words_(capacity, meter), tables_(2 * capacity, meter) {}

void CacheSorter::sort(Items items, std::byte* to) {
  if (items.count == 0) return;
  if (key_.is_bare(items.size)) return sort_bare(items, to);
  const std::span entries = tables().first(items.count);
  std::iota(entries.begin(), entries.end(), Word{0});
  order(items, entries, key_.words());
  if (to == items.data) return permute_items(to, items.size, entries);
  gather_items(items, entries, to);
}

// Equal items are identical, so even an unstable sort gives the stable result. Narrow keys fill
// vqsort's vectors better than they would fill words.
void CacheSorter::sort_bare(Items items, std::byte* to) {
  const std::span words = tables().first(items.count);
  if (items.size == sizeof(Word)) {
    words_.sort(words, key_.read(items, 0, words.data()), spare());
    if (const Word flip = key_.flipped_bits(); flip != 0) {
      for (Word& word : words) word ^= flip;
    }
  } else {
    sort_bare_keys(key_, items, std::as_writable_bytes(words).data(), words_);
  }
  std::memcpy(to, words.data(), items.bytes());
}

// Sorts entries whose keys can differ only in their lowest `words` words. Each recursive call
// consumes a key word, or most of one, which bounds the depth.
// NOLINTNEXTLINE(misc-no-recursion)
void CacheSorter::order(Items items, std::span<Word> entries, std::size_t words) {
  const auto enough = static_cast<int>(std::bit_width(entries.size()) + tuning::kSpareKeyBits);
  Word* values = spare();
  int packed = 0;  // The key bits that the entries hold, from their top bit down.
  Word highest = kPositionMask;
  while (words > 0 && packed < enough) {
    const Extent extent = key_.read(items, entries, kPositionMask, words - 1, values);
    const int taken = std::min(extent.bits(), 64 - kPositionBits - packed);
    const int dropped = extent.bits() - taken;
    if (dropped == 0) --words;
    if (taken == 0) continue;
    const Word kept = packed == 0 ? kPositionMask : ~Word{0};
    packed += taken;
    const auto field = [low = extent.low, dropped, shift = 64 - packed](Word value) {
      return (value - low) >> dropped << shift;
    };
    for (std::size_t at = 0; at < entries.size(); ++at) {
      entries[at] = (entries[at] & kept) | field(values[at]);
    }
    highest |= field(extent.high);
  }
  if (packed == 0) return;
  words_.sort(entries, {0, highest}, values);
  if (words > 0) order_ties(items, entries, words);
}

// NOLINTNEXTLINE(misc-no-recursion)
void CacheSorter::order_ties(Items items, std::span<Word> entries, std::size_t words) {
  entries = {std::ranges::adjacent_find(entries, are_tied), entries.end()};
  if (words == 1 && key_.thread_safe() && last_word_keeps_order(items, entries)) return;
  for (std::size_t at = 1; at < entries.size(); ++at) {
    if (!are_tied(entries[at - 1], entries[at])) continue;
    const std::size_t first = at - 1;
    while (at < entries.size() && are_tied(entries[first], entries[at])) ++at;
    order(items, entries.subspan(first, at - first), words);
  }
}

// Repeated keys make many short ties. One pass without branches is faster than a sort of each.
bool CacheSorter::last_word_keeps_order(Items items, std::span<const Word> entries) {
  Word* values = spare();
  key_.read(items, entries, kPositionMask, 0, values);
  Word falls = 0;
  for (std::size_t at = 1; at < entries.size(); ++at) {
    falls |= Word{are_tied(entries[at - 1], entries[at])} & Word{values[at] < values[at - 1]};
  }
  return falls == 0;
}

}  // namespace tidesort
