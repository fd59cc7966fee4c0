// Step 5: the sorted runs that arrived are combined into one.
#pragma once

#include <cstddef>

#include "sort/context.hpp"
#include "sort/exchange.hpp"

namespace tidesort {

// Local. The result is in the output array after the last level, and in scratch after the others.
void finish(Context& context, Runs runs, const SortArgs& args, std::byte* scratch, bool last);

}  // namespace tidesort
