// What differs between a real machine and a simulated one.
#pragma once

#include "sort/context.hpp"

namespace tidesort {

#ifdef TIDESORT_SIMULATE
constexpr bool kSimulated = true;
#else
constexpr bool kSimulated = false;
#endif

// Once in a run, on rank 0, before anything is timed.
void prepare_machine();

// This rank's group of nodes: from the platform, or else from the variable TIDESORT_GROUP.
int my_group();

// What has crossed between groups so far. Only a simulated network counts it.
std::uint64_t bytes_between_groups();

// The hook for a rank whose local work takes `slowdown` times as long as it should.
Context::WorkHook work_hook(const Transport& transport, double slowdown);

}  // namespace tidesort
