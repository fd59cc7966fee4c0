// Step 3: which rank gets each of this rank's items, and where in its array.
//
// A group's items are laid end to end in the order of the ranks that send them, and its members
// take them in turn, each as many as it asked for. That order is what keeps the sort stable.
#pragma once

#include <span>

#include "sort/context.hpp"
#include "sort/levels.hpp"

namespace tidesort {

// Collective over the level's ranks. The parcels count items, and none is empty.
Table<Piece> lay_out(Context& context, const Level& level, std::span<const Cut> cuts,
                     std::uint64_t out_count);

}  // namespace tidesort
