// How local work becomes time: on a real machine, or on a simulated one.
#pragma once

#include "sort/context.hpp"

namespace tidesort::bench {

#ifdef TIDESORT_SIMULATE
constexpr bool kSimulated = true;
#else
constexpr bool kSimulated = false;
#endif

// Once in a run, on rank 0, before anything is timed.
void prepare_machine();

// The hook for a rank whose local work takes `slowdown` times as long as it should.
Context::WorkHook work_hook(const Transport& transport, double slowdown);

}  // namespace tidesort::bench
