// What rank 0 knows of the links: the best reading from node to node, and what follows from those.
#pragma once

#include <map>
#include <utility>
#include <vector>

#include "probes/link_timer.hpp"
#include "probes/probes.hpp"

namespace tidesort::probes {

constexpr int kMostNodesForAllPairs = 64;

using NodePair = std::pair<int, int>;

class LinkMap {
 public:
  explicit LinkMap(int nodes) : send_(nodes), receive_(nodes) {}

  void add(int from, int to, Reading reading);

  // The median of the nodes' own rates. A node's own rate, each way, is its best with any partner.
  [[nodiscard]] double usual_rate() const;
  // Each slow node with two partners that are not slow, the slowest node first.
  [[nodiscard]] std::vector<NodePair> tests_of_slow_nodes(double usual) const;
  // The slow pairs that no slow node explains. Neighbours come first, since a slow pair of them may
  // be the edge of a group. The others follow, the slowest first.
  [[nodiscard]] std::vector<NodePair> slow_pairs(double usual) const;
  // Fills in the nodes' rates, the groups and the matrices.
  void summarise(Links& links) const;

 private:
  [[nodiscard]] int nodes() const { return static_cast<int>(send_.size()); }
  [[nodiscard]] double slower_way(NodePair pair) const;
  [[nodiscard]] std::vector<int> groups(double usual) const;

  std::map<NodePair, Reading> best_;
  std::vector<double> send_, receive_;
};

}  // namespace tidesort::probes
