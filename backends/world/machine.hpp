// What differs between a real machine and a simulated one.
#pragma once

#include <optional>
#include <string>

#include "sort/context.hpp"

namespace tidesort {

#ifdef TIDESORT_SIMULATE
constexpr bool kSimulated = true;
#else
constexpr bool kSimulated = false;
#endif

// Rank 0 calls this once, before anything is timed.
void prepare_machine();

// This rank's group of nodes: from SimGrid's platform, or on a real machine from the environment
// variable TIDESORT_GROUP.
int my_group();

// Slurm's name for this rank's node, by which staff drain it, if srun started this rank. Another
// launcher may have copied the variable from the first node.
std::optional<std::string> scheduler_name(int rank);

// Fills in the costs that `network` lacks from SimGrid's platform. A real machine tells none.
tidesort_network with_machine_costs(tidesort_network network);

// The bytes sent between nodes so far, and between groups of nodes. Only a simulated network counts
// them.
std::uint64_t bytes_between_nodes();
std::uint64_t bytes_between_groups();

// A hook that makes this rank's local work take `slowdown` times as long. In a simulation, it is
// also what charges simulated time for that work.
Context::WorkHook work_hook(const Transport& transport, double slowdown);

}  // namespace tidesort
