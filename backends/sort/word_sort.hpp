// Sorting words that fit in the cache.
#pragma once

#ifndef TIDESORT_WITHOUT_HIGHWAY
#include <hwy/contrib/sort/vqsort.h>
#endif

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "sort/key.hpp"
#include "transport/meter.hpp"

namespace tidesort {

// It owns its tables, so each thread needs its own. Only the constructor allocates.
class WordSorter {
 public:
  // `longest` is the most words in one call, and is at most kCacheSortItems.
  WordSorter(std::size_t longest, Meter* meter);

  // All words must lie within `extent`. `spare` has room for as many.
  void sort(std::span<Word> words, Extent extent, Word* spare);
  // Highway's vqsort, which suits any length and any distribution.
  template <class Integer>
  void vector_sort(std::span<Integer> values) const {
#ifdef TIDESORT_WITHOUT_HIGHWAY
    std::ranges::sort(values);
#else
    vqsort_(values.data(), values.size(), hwy::SortAscending());
#endif
  }

 private:
  void sort_crowded_bins(Word* binned, std::span<const std::uint16_t> ends) const;

#ifndef TIDESORT_WITHOUT_HIGHWAY
  hwy::Sorter vqsort_;
#endif
  Table<std::uint16_t> cursors_;
};

}  // namespace tidesort
