// Which cores the worker threads may run on.
#pragma once

#include <span>
#include <thread>

namespace tidesort {

// A new thread inherits the cores of the thread that starts it. Under OMP_PROC_BIND, OpenMP has
// bound that thread to one place, where all workers would take turns. This lets them run on all of
// OpenMP's places, which lie within the cores that the launcher gave the rank.
void widen_affinity(std::span<std::thread> workers);

}  // namespace tidesort
