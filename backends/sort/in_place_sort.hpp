// The sort of last resort: stable, with no second array, in n log^2 n time whatever the keys.
#pragma once

#include <cstddef>

#include "sort/cache_sort.hpp"

namespace tidesort {

void merge_sort_in_place(CacheSorter& sorter, std::byte* items, std::size_t count,
                         std::size_t size);

}  // namespace tidesort
