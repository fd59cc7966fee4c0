// What a baseline implements, and the local sort that the baselines share.
#pragma once

#include <mpi.h>

#include <cstddef>
#include <cstdint>
#include <vector>

#include "baseline/table.hpp"
#include "sort/context.hpp"

namespace tidesort::baseline {

// Each baseline defines `sort`, a function of this type, in a namespace of its own. It is
// collective, exact and stable, and may call MPI directly. It calls context.start() first, checks
// its arguments with take_survey(), runs local work through context.work(), and ends each phase
// with context.end().
//
// `in` is a writable pointer to the input, which the baseline may reorder. If `sent` is not null,
// it gets the number of items that this rank sent to each rank.
using Sort = SortResult(Context& context, MPI_Comm comm, const SortArgs& args, std::byte* in,
                        std::vector<std::uint64_t>* sent);

#define TIDESORT_DECLARE(name, space, ...) \
  namespace space {                        \
  Sort sort;                               \
  }
TIDESORT_BASELINE_TABLE(TIDESORT_DECLARE)
#undef TIDESORT_DECLARE

// Local. A plain top-down merge sort of `items`, in place: `data` is a writable pointer to them.
// `buffer` must be as large as the items.
void comparison_sort(Context& context, std::byte* data, Items items, const Key& key,
                     std::byte* buffer);

}  // namespace tidesort::baseline
