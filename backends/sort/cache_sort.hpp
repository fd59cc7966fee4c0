// The stable sort of a bucket that fits in the cache.
//
// A bare key is sorted as it is. For any other item, one 64-bit entry packs the leading bits in
// which the keys differ above the item's position. The entries are sorted, those that tie are
// packed again with the next bits of their keys, and each item then moves once.
#pragma once

#include <cstddef>
#include <span>

#include "sort/word_sort.hpp"

namespace tidesort {

// It owns its tables, so each thread needs its own. Only the constructor allocates.
class CacheSorter {
 public:
  CacheSorter(const Key& key, std::size_t capacity, Meter* meter);

  // The most items in one call.
  [[nodiscard]] std::size_t capacity() const { return tables_.size() / 2; }
  // `to` is either the items' own address, or overlaps none of them.
  void sort(Items items, std::byte* to);

  [[nodiscard]] const Key& key() const { return key_; }
  [[nodiscard]] const WordSorter& words() const { return words_; }
  // Two words for each item of the capacity, which other work may use between sorts.
  [[nodiscard]] std::span<Word> tables() { return tables_; }

 private:
  void sort_bare(Items items, std::byte* to);
  void order(Items items, std::span<Word> entries, std::size_t words);
  void order_ties(Items items, std::span<Word> entries, std::size_t words);
  bool last_word_keeps_order(Items items, std::span<const Word> entries);
  Word* spare() { return tables_.data() + capacity(); }

  const Key& key_;
  WordSorter words_;
  Table<Word> tables_;
};

}  // namespace tidesort
