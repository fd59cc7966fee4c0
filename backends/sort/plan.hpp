// The shape of a sort's levels, and the choice of their number and of combining from the network's
// costs. Every rank computes the same answers, from sizes that the survey gave to all.
#pragma once

#include <cstddef>
#include <cstdint>

#include "tidesort_types.h"

namespace tidesort {

// The sizes of a sort inside one group of nodes.
struct Sizes {
  int ranks;
  int nodes;
  int node_ranks;       // On the largest node.
  std::uint64_t items;  // On the average rank.
  std::size_t item_bytes;
  bool one_sided = false;  // Whether the transport gets payloads from the sender's memory.

  [[nodiscard]] std::uint64_t bytes() const { return items * item_bytes; }
};

inline std::uint64_t divide_up(std::uint64_t a, std::uint64_t b) { return (a + b - 1) / b; }

// The fewest parts per level with which `levels` levels can separate `units` units: the root,
// rounded up.
std::uint64_t fan_out(std::uint64_t units, int levels);

// How many of the levels should cut between nodes rather than inside them, so that a rank sends the
// fewest messages.
int levels_across_nodes(int nodes, int node_ranks, int levels);

// A team is the consecutive ranks of a node that combine their pieces. Its first ranks forward
// them.
struct Team {
  std::uint64_t ranks = 1;
  std::uint64_t forwarders = 0;
};

// The team for a level of `parts` parts. It is the whole node, unless the node's pieces for one
// part would be too much for one forwarder.
Team team_for(const Sizes& sizes, std::uint64_t parts);

// Whether a level of `parts` parts that spans nodes combines its pieces.
bool combines(const Sizes& sizes, std::uint64_t parts, const tidesort_network& network);

// Whether such a level, in place of that, sends long payloads together with their headers.
bool packs(const Sizes& sizes, std::uint64_t parts, const tidesort_network& network);

// The number of levels that `levels = auto` uses.
int choose_levels(const Sizes& sizes, const tidesort_network& network);

}  // namespace tidesort
