// The sorts that tidesort is compared with. Both are exact and stable, and call MPI directly.
// They sort `in`, which is the job's input, where it lies.
#pragma once

#include <mpi.h>

#include <cstddef>
#include <cstdint>
#include <vector>

#include "sort/context.hpp"

namespace tidesort {

// Collective. MP-sort as its paper gives it. `sent`, if given, gets the items sent to each rank.
Outcome paper_sort(Context& context, MPI_Comm comm, const Job& job, std::byte* in,
                   std::vector<std::uint64_t>* sent = nullptr);

// Collective. The parallel merge sort that MP-sort replaced.
Outcome merge_sort(Context& context, MPI_Comm comm, const Job& job, std::byte* in);

// Local. A plain top-down merge sort; `room` holds as many items again.
void comparison_sort(Context& context, std::byte* data, Items items, const Key& key,
                     std::byte* room);

}  // namespace tidesort
