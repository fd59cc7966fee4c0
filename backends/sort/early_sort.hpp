// Sorting the buckets that hold splitters, where they lie in scratch, before the exchange.
//
// A bucket's sort needs a second array. That is the rank's output array, but a rank may ask for far
// fewer items than it brings. Its input is still whole, though, so any bucket can be read from
// there again. The longest bucket therefore lends its room to the others. It is then scattered from
// the input into inner buckets, of which the longest lends its room in turn.
#pragma once

#include <bitset>
#include <cstddef>
#include <span>

#include "sort/buckets.hpp"
#include "sort/cache_sort.hpp"
#include "sort/context.hpp"
#include "tuning.hpp"

namespace tidesort {

using BucketSet = std::bitset<tuning::kMostBuckets>;

// Items in the order of their buckets.
struct Scattered {
  const Buckets& buckets;
  std::byte* data;
  std::span<const std::size_t> starts;  // Of each bucket, and then the end.
};

// Local. Sorts the chosen buckets. `source` has the items as they were before the scatter. It may
// overwrite `spare`, which may overlap `source`.
void sort_early(Context& context, CacheSorter& sorter, const Scattered& scattered,
                const BucketSet& chosen, Items source, std::span<std::byte> spare);

}  // namespace tidesort
