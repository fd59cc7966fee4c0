// Step 3: which rank gets each of this rank's items, and where in its array.
//
// The items for a part are concatenated in the order of the ranks that send them. The part's ranks
// take them in that order, each as many as it asked for. This order keeps the sort stable.
#pragma once

#include <span>

#include "sort/context.hpp"
#include "sort/levels.hpp"

namespace tidesort {

// Collective over the level's ranks. Fills `level.shares`, and `level.pieces` for the first wave.
// The pieces' offsets and lengths count items. None is empty.
void lay_out(Context& context, Level& level, std::span<const Cut> cuts, std::uint64_t out_count);

// Collective over the level's ranks. Fills `level.pieces` for the current wave.
void lay_out_wave(Level& level);

// A part's output is divided into slots of `level.width` positions, one for each rank in turn. This
// splits what the current wave covers of `whole` at their edges, addresses each fragment to its
// slot's rank, and appends it to `pieces`. Targets are positions. Returns the fragments' length.
std::uint64_t split_at_slots(const Level& level, std::size_t part, const Piece& whole,
                             Table<Piece>& pieces);

}  // namespace tidesort
