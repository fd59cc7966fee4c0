// Step 4: the items move, from scratch to the output array of the rank that gets them.
#pragma once

#include <array>
#include <cstddef>
#include <optional>

#include "sort/context.hpp"
#include "sort/levels.hpp"
#include "tuning.hpp"

namespace tidesort {

// The sorted runs that arrived, in the order of the ranks that sent them. Only kMostRuns starts are
// kept: more runs than that are sorted again rather than merged.
struct Runs {
  std::array<std::size_t, tuning::kMostRuns + 1> starts;  // One more entry ends the last run.
  std::size_t count;
  // Set only if the last level has two ranks. The items that stay on this rank are then left in
  // scratch, and the others arrive at the end of the output array.
  std::optional<Items> local;
  bool local_first;
};

// Collective over the level's ranks.
Runs exchange_items(Context& context, Level& level, const SortArgs& args, const std::byte* sorted);

}  // namespace tidesort
