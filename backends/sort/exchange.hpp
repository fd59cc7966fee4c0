// Phase 4: the items move, from scratch to the output array of the rank that gets them.
#pragma once

#include <cstddef>
#include <span>

#include "sort/context.hpp"
#include "sort/levels.hpp"
#include "sort/partition.hpp"

namespace tidesort {

// Collective over the level's ranks. Returns where each piece that arrived starts, in the order of
// their senders, and then the end. The list is in `starts`, and is empty if it does not fit there.
// It also sets `context.kept`, and that piece is in the list.
std::span<const std::size_t> exchange_items(Context& context, Level& level, const SortArgs& args,
                                            Partition& partition, std::span<std::size_t> starts);

}  // namespace tidesort
