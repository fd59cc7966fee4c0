// The stable sort of one bucket of any length, on one thread. Neither call allocates.
#pragma once

#include <cstddef>
#include <span>

#include "sort/cache_sort.hpp"

namespace tidesort {

// The cost of sorting `count` items that are in `buckets` buckets, in units of Work::vector_sort.
double bucket_sort_units(std::size_t count, std::size_t buckets);

// Sorts `count` items of `size` bytes from `from` into `to`, and overwrites both arrays.
void sort_bucket(CacheSorter& sorter, std::byte* from, std::byte* to, std::size_t count,
                 std::size_t size);

// Sorts the items where they are. That is slower if `spare` cannot hold them.
void sort_bucket_in_place(CacheSorter& sorter, std::byte* items, std::size_t count,
                          std::size_t size, std::span<std::byte> spare);

}  // namespace tidesort
