// What the ranks agree on before any of them touches its input.
#pragma once

#include <cstdint>

#include "sort/context.hpp"
#include "sort/scratch.hpp"

namespace tidesort {

// A node is a run of consecutive ranks on one host.
struct Placement {
  int nodes;
  int largest_node;
  int my_node;
  bool first_on_node;
};

struct Survey {
  Outcome outcome;         // The same on every rank.
  std::uint64_t total;     // Items on all ranks.
  std::uint64_t position;  // Of this rank's first item in the whole output.
  std::uint64_t most;      // The most items that any rank brings or asks for.
  bool even;               // Whether all ranks ask for the same number.
  Placement placement;
};

// Collective. Checks every rank's arguments, and that they fit together.
Survey take_survey(Context& context, const Job& job);

// Collective. Whether every rank got its scratch, and its tables too.
Outcome agree_on_memory(Context& context, const Scratch& scratch, bool has_tables = true);

}  // namespace tidesort
