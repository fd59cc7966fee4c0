// Stable merges of two sorted runs. Of equal keys, those of `first` come first.
#pragma once

#include <cstddef>

#include "sort/items.hpp"
#include "sort/key.hpp"

namespace tidesort {

// `out` overlaps neither run.
void merge_apart(Items first, Items second, std::byte* out, const Key& key, int threads);

// One of the runs already lies at the end of `out`, and the other elsewhere.
void merge_in_place(Items first, Items second, std::byte* out, const Key& key, int threads);

}  // namespace tidesort
