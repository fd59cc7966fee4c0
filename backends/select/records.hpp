// How a selection reads the caller's keys, and the records that it makes of a few of them.
//
// A record is an item's global index, and then the words of its key. Records compare from their
// last word to their first, which is the stable sorted order, so no two items tie.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>

#include "select/weights.hpp"
#include "sort/key.hpp"

namespace tidesort {

using Record = std::array<Word, 1 + TIDESORT_MAX_KEY_COLUMNS>;

// The keys of one rank.
struct Source {
  std::size_t count;
  std::size_t words;  // Of a key.
  // read(begin, word, out) writes that word of the keys from `begin` on, at most kPackItems.
  std::function<void(std::size_t, std::size_t, std::span<Word>)> read;
  const void* address;  // Of the first key, and the bytes to the next, only for prefetching.
  std::ptrdiff_t stride;
  Weights weights{};
  std::uint64_t first = 0;  // The global index of the first key.

  [[nodiscard]] std::size_t record_words() const { return 1 + words; }
  [[nodiscard]] bool weighted() const { return weights.given(); }
  void prefetch(std::size_t item) const {
    if (item >= count) return;
    __builtin_prefetch(static_cast<const std::byte*>(address) +
                       static_cast<std::ptrdiff_t>(item) * stride);
  }
  [[nodiscard]] bool precedes(const Word* record, const Word* other) const {
    std::size_t word = words;
    while (word > 0 && record[word] == other[word]) --word;
    return record[word] < other[word];
  }
};

}  // namespace tidesort
