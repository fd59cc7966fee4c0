// Step 1: one rank's items, sorted stably into scratch.
#pragma once

#include <cstddef>

#include "sort/context.hpp"

namespace tidesort {

// The scratch memory needed to sort `count` items locally. No later step needs more.
std::size_t scratch_bytes(std::size_t count, std::size_t item_bytes, const Key& key);

// Local. Writes the sorted items to the start of `scratch`, and does not change `items`.
void local_sort(Context& context, Items items, const Key& key, std::byte* scratch);

// The two implementations of local_sort: for items that are one number, and for all others.
void sort_bare_keys(Context& context, Items items, const Key& key, std::byte* scratch);
void sort_records(Context& context, Items items, const Key& key, std::byte* scratch);
std::size_t record_scratch_bytes(std::size_t count, std::size_t item_bytes);

}  // namespace tidesort
