// Scattering items into buckets, in two passes. Each bucket keeps its items in their order.
#pragma once

#include <cstddef>
#include <span>

#include "sort/buckets.hpp"

namespace tidesort {

// Sets `counts` to the number of items in each bucket.
void count_buckets(const Buckets& buckets, Items items, Word* counts);

// Copies each item to the position in `to` that its bucket's cursor holds, and advances the cursor.
void scatter_items(const Buckets& buckets, Items items, Word* cursors, std::byte* to);

// Writes the words of randomly chosen keys to `sample`, which they fill.
void sample_keys(const Key& key, Items items, std::span<Word> sample, std::uint64_t seed = 0);

}  // namespace tidesort
