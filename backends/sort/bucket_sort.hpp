// Sorting words that fit in the cache.
#pragma once

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "sort/key.hpp"
#include "transport/meter.hpp"
#include "tuning.hpp"

namespace tidesort {

// Highway's vqsort, which picks its instructions at run time.
template <class Unsigned>
void vector_sort(Unsigned* words, std::size_t count) {
  if (count <= tuning::kShortSort) {
    std::sort(words, words + count);
  } else {
    hwy::Sorter()(words, count, hwy::SortAscending());
  }
}

// Sorts one bucket at a time. It owns its work arrays, so each thread needs its own.
class BucketSorter {
 public:
  // `longest` is the most words in any bucket.
  BucketSorter(std::size_t longest, Meter* meter);

  template <class Unsigned>
  void operator()(std::span<Unsigned> words) {
    if (std::is_sorted(words.begin(), words.end())) return;
    // A SIMD register holds more words if they are narrower, so vqsort wins below 64 bits.
    if constexpr (sizeof(Unsigned) == sizeof(Word)) {
      if (words.size() > tuning::kShortSort && words.size() <= binned_.size()) {
        return counting_sort(words);
      }
    }
    vector_sort(words.data(), words.size());
  }

 private:
  void counting_sort(std::span<Word> words);
  void sort_crowded_bins(std::span<const std::uint16_t> ends);

  Table<Word> binned_;
  Table<std::uint16_t> cursors_;
};

}  // namespace tidesort
