// Stable merges of two sorted runs. Of equal keys, those of `first` come first.
#pragma once

#include <cstddef>

#include "sort/items.hpp"
#include "sort/key.hpp"
#include "sort/thread_pool.hpp"

namespace tidesort {

// `out` overlaps neither run.
void merge_apart(ThreadPool& pool, Items first, Items second, std::byte* out, const Key& key);

// One of the runs already lies at the end of `out`, and the other elsewhere.
void merge_in_place(ThreadPool& pool, Items first, Items second, std::byte* out, const Key& key);

}  // namespace tidesort
