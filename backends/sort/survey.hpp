// What the ranks agree on before any of them touches its input.
#pragma once

#include <cstdint>

#include "sort/context.hpp"
#include "sort/scratch.hpp"

namespace tidesort {

// The ranks, cut into stretches that share a host, or a group.
struct Placement {
  int count;
  int largest;  // In ranks.
  int mine;
  bool leader;  // Whether this rank is the first of its stretch.
};

struct Survey {
  SortResult result;       // The same on every rank.
  std::uint64_t total;     // Items on all ranks.
  std::uint64_t position;  // Of this rank's first item in the whole output.
  std::uint64_t most;      // The most items that any rank brings or asks for.
  bool even;               // Whether all ranks ask for the same number.
  Placement nodes;
  Placement groups;  // Those that slower links join; no node spans two.
};

// Collective. Checks every rank's arguments, and that they fit together.
Survey take_survey(Context& context, const SortArgs& args);

// Collective. Whether every rank got its scratch, and its tables too.
SortResult agree_on_memory(Context& context, const Scratch& scratch, bool has_tables = true);

}  // namespace tidesort
