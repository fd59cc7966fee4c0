// The buckets into which a bucket that is too long for the cache is divided, on one thread.
//
// Whatever the keys are, each holds at most 19/20 of the items, or only equal keys. So a sort that
// divides again and again needs no limit on its depth, and no other algorithm to fall back on.
#pragma once

#include <array>
#include <cstddef>
#include <span>

#include "sort/buckets.hpp"
#include "sort/cache_sort.hpp"
#include "tuning.hpp"

namespace tidesort {

using InnerCursors = std::array<Word, tuning::kMostInnerBuckets>;

// Fits `buckets` to the items, and returns the start of each, in `cursors`. It may write the items
// to `room` in any order. That is either their own address, or overlaps none of them.
std::span<Word> fit_inner_buckets(CacheSorter& sorter, Items items, std::byte* room,
                                  Buckets& buckets, InnerCursors& cursors);

}  // namespace tidesort
