// Phase 5: after the last exchange, each bucket is sorted once, into the output array.
#pragma once

#include <cstddef>
#include <span>

#include "sort/context.hpp"
#include "sort/partition.hpp"

namespace tidesort {

// Local. The items are in the output array, but for `context.kept`. `pieces` is what
// `exchange_items` returned.
void finish(Context& context, const SortArgs& args, Partition& partition,
            std::span<const std::size_t> pieces);

// Local. The same for items that are in the partition, since there was no exchange.
void sort_partition(Context& context, const SortArgs& args, Partition& partition);

}  // namespace tidesort
