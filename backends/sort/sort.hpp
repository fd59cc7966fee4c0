// The tuned sort. It knows nothing of MPI, SHMEM or the driver.
#pragma once

#include "sort/context.hpp"

namespace tidesort {

// Collective. tidesort.h states the contract.
SortResult sort(Context& context, const SortArgs& args);

}  // namespace tidesort
