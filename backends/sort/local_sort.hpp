// Step 1: one rank's items, sorted stably into scratch.
#pragma once

#include <cstddef>

#include "sort/context.hpp"

namespace tidesort {

// The scratch that sorting `count` items takes, which is all that a whole sort takes.
std::size_t scratch_bytes(std::size_t count, std::size_t item_bytes, const Key& key);

// Local. Leaves `items` as they were, and the sorted ones at the start of `scratch`.
void local_sort(Context& context, Items items, const Key& key, std::byte* scratch);

// The two ways of doing so: for items that are one number, and for all others.
void sort_bare_keys(Context& context, Items items, const Key& key, std::byte* scratch);
void sort_records(Context& context, Items items, const Key& key, std::byte* scratch);
std::size_t record_scratch_bytes(std::size_t count, std::size_t item_bytes);

}  // namespace tidesort
