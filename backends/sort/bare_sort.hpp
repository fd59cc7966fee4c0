// Sorting bare keys at their own width, with no buckets. Nothing here allocates.
#pragma once

#include <cstddef>

#include "sort/word_sort.hpp"

namespace tidesort {

// Keys of one byte are counted, and vqsort takes the others. `to` is aligned for a key, and
// overlaps none of the items.
void sort_bare_keys(const Key& key, Items items, std::byte* to, const WordSorter& sorter);

}  // namespace tidesort
