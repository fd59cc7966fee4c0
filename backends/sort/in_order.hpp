// The one check that comes before the algorithm: items that are in order, on ranks that ask for as
// many as they bring, are the output already. It has three steps, of which the cheapest is first:
//
//   1. each rank's first items, whose answer travels with the survey, and which shuffled items
//   fail;
//   2. the first and the last key of each rank, in one reduction;
//   3. all items, in one pass and one more reduction.
#pragma once

#include "sort/context.hpp"
#include "sort/survey.hpp"

namespace tidesort {

// Local. The first step, for arguments that have been checked.
bool starts_in_order(const SortArgs& args);

// Collective. The other steps.
bool is_in_order(Context& context, const SortArgs& args, const Survey& survey);

// Local. Takes the algorithm's place for such items. It ends all phases but the last.
void keep_order(Context& context, const SortArgs& args, const Survey& survey);

}  // namespace tidesort
