// The stable sort of one bucket of any length, on one thread. Nothing here allocates.
#pragma once

#include <cstddef>
#include <span>

#include "sort/cache_sort.hpp"
#include "sort/context.hpp"
#include "tuning.hpp"

namespace tidesort {

// Runs `body`, which sorts `items` in so many buckets, as local work.
template <class Body>
void work_on_buckets(Context& context, const Key& key, Items items, std::size_t buckets,
                     Body body) {
  const double share = static_cast<double>(buckets * tuning::kBucketSortPercentOfVectorSort) / 100;
  context.work(Work::vector_sort, share * sort_units(items.count / buckets), body);
  // It also moved the items, which only a simulation still has to pay for.
  if (!key.is_bare(items.size)) context.work(Work::copy, items.bytes(), [] {});
}

// Sorts `count` items of `size` bytes from `from` into `to`, and overwrites both arrays.
void sort_bucket(CacheSorter& sorter, std::byte* from, std::byte* to, std::size_t count,
                 std::size_t size);

// Whether the items are out of order, and too many both for the cache and for a spare array.
bool lacks_room(const CacheSorter& sorter, Items items, std::size_t spare_bytes);

// Sorts the items where they are. They must not lack room.
void sort_bucket_in_place(CacheSorter& sorter, std::byte* items, std::size_t count,
                          std::size_t size, std::span<std::byte> spare);

}  // namespace tidesort
