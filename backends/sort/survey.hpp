// The survey is collective, and comes before a sort touches its input. It checks the arguments of
// all ranks, and finds their totals and their placement on nodes.
#pragma once

#include <cstdint>

#include "sort/context.hpp"
#include "sort/scratch.hpp"
#include "sort/tree.hpp"

namespace tidesort {

// How the ranks divide into blocks of consecutive ranks that share a node, or a group of nodes.
struct Placement {
  int count;    // The number of blocks.
  int largest;  // The number of ranks in the largest block.
  int mine;     // The index of this rank's block.
  bool leader;  // Whether this rank is the first of its block.
};

struct Survey {
  SortResult result;         // The same on every rank.
  std::uint64_t total;       // Items on all ranks.
  std::uint64_t position;    // The global position of this rank's first output item.
  std::uint64_t most;        // The most items that any rank brings or asks for.
  std::uint64_t held;        // The most items that this rank brings or asks for.
  std::uint64_t fewest_out;  // The fewest items that any rank asks for.
  bool even;                 // Whether all ranks ask for the same number.
  bool starts_in_order;      // Whether the items had a preview, and all ranks passed it.
  bool limited;              // Whether any rank has a `max_scratch`.
  Range node;                // The consecutive ranks that share this rank's node.
  Placement nodes;
  Placement groups;  // Groups of nodes, which slower links join. No node is in two groups.
};

// Collective. Checks every rank's arguments, and that they fit together. It also tells the
// transport where the nodes are, for the trees of this sort. It reads no items, but for
// `preview`, which a rank calls if its own arguments are right.
Survey take_survey(Context& context, const SortArgs& args,
                   bool (*preview)(const SortArgs&) = nullptr);

// Collective. Fails on every rank if any rank could not allocate its scratch or its tables.
SortResult agree_on_memory(Context& context, const Scratch& scratch, bool has_tables = true);

}  // namespace tidesort
