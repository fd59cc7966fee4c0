// The tuned sort. It knows nothing of MPI, SHMEM or the driver.
#pragma once

#include "sort/context.hpp"
#include "sort/survey.hpp"

namespace tidesort {

// Collective. What follows a sort's survey: the algorithm, with scratch for all of a rank's items.
SortResult reserve_and_run(Context& context, const SortArgs& args, const Survey& survey);
using AfterSurvey = decltype(&reserve_and_run);

// What that call takes on this rank.
struct SortNeeds {
  std::size_t scratch;  // In bytes, as are the tables.
  std::size_t tables;
  int levels;
  std::size_t parts;  // The most in any level.
};

// Local. It reads no items.
SortNeeds needs_of_sort(Context& context, const SortArgs& args, const Survey& survey);

// Collective. tidesort.h states the contract. `if_limited` runs if any rank has a `max_scratch`.
SortResult sort(Context& context, const SortArgs& args, AfterSurvey if_limited = reserve_and_run);

}  // namespace tidesort
