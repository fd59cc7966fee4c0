// Step 3: which rank gets each of this rank's items, and where in its array.
//
// The items for a part are concatenated in the order of the ranks that send them. The part's ranks
// take them in that order, each as many as it asked for. This order keeps the sort stable.
#pragma once

#include <span>

#include "sort/context.hpp"
#include "sort/levels.hpp"

namespace tidesort {

// Collective over the level's ranks. The pieces' offsets and lengths count items. None is empty.
void lay_out(Context& context, Level& level, std::span<const Cut> cuts, std::uint64_t out_count);

}  // namespace tidesort
