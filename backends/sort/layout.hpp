// Phase 3: which rank gets each of this rank's items, and where in its array.
//
// The items for a part are concatenated in the order of the ranks that send them. The part's ranks
// take them in that order, each as many as it asked for. This order keeps the sort stable.
#pragma once

#include <algorithm>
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
// splits what the current wave covers of `whole` at their edges, and calls `visit` with each slice
// and the rank of its slot. Returns the number of items in those slices.
template <class Visit>
std::uint64_t split_at_slots(const Level& level, std::size_t part, Slice whole, Visit visit) {
  const Stretch stretch = level.waves.clip(part, {whole.position, whole.end()});
  const std::uint64_t origin = level.first_position[part];
  std::uint64_t covered = 0;
  for (std::uint64_t begin = stretch.begin; begin < stretch.end;) {
    const std::uint64_t slot = (begin - origin) / level.width;
    const std::uint64_t start = origin + slot * level.width;
    const Stretch inside = level.waves.stripe(part, start).within({begin, stretch.end});
    if (inside.length() > 0) {
      visit(Slice{whole.offset + (inside.begin - whole.position), inside.begin, inside.length()},
            level.first_rank[part] + static_cast<int>(slot));
    }
    covered += inside.length();
    begin = start + level.width;
  }
  return covered;
}

// How many positions the current wave covers of `stretch`, which lies in this rank's part.
inline std::uint64_t covered_by_wave(const Level& level, Stretch stretch) {
  return split_at_slots(level, level.my_part, {0, stretch.begin, stretch.length()},
                        [](Slice, int) {});
}

}  // namespace tidesort
