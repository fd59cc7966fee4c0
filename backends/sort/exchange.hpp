// Step 4: the items move, from scratch to the output array of the rank that gets them.
#pragma once

#include <array>
#include <cstddef>
#include <optional>

#include "sort/context.hpp"
#include "sort/levels.hpp"
#include "tuning.hpp"

namespace tidesort {

// The sorted runs that arrived, in the order of the ranks that sent them. Its size is fixed:
// past kMostRuns, their starts no longer matter.
struct Runs {
  std::array<std::size_t, tuning::kMostRuns + 1> starts;  // And then the end of the last.
  std::size_t count;
  // Between two ranks, the items that stay are left in scratch, and the others arrive at the end
  // of the output array.
  std::optional<Items> local;
  bool local_first;
};

// Collective over the level's ranks.
Runs exchange_items(Context& context, const Level& level, Table<Piece> pieces, const SortArgs& args,
                    const std::byte* sorted);

// Runs `exchange` with `parcels`, which it reorders. Those for this rank stay off the wire.
void deliver(Context& context, Table<Piece>& pieces, Exchange exchange);

}  // namespace tidesort
