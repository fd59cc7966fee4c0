// What rank 0 knows of the links: the best reading from rank to rank, and what follows from those.
// A rank stands for its NIC. With one rank on each node, that is the node's link.
#pragma once

#include <map>
#include <utility>
#include <vector>

#include "probes/link_timer.hpp"
#include "probes/probes.hpp"

namespace tidesort::probes {

constexpr int kMostRanksForAllPairs = 64;

using RankPair = std::pair<int, int>;

class LinkMap {
 public:
  LinkMap(int ranks, int per_node) : per_node_(per_node), send_(ranks), receive_(ranks) {}

  void add(int from, int to, Reading reading);

  // The median of the ranks' own rates. A rank's own rate, each way, is its best with any partner.
  [[nodiscard]] double usual_rate() const;
  // Each slow rank with two partners on other nodes that are not slow, the slowest rank first.
  [[nodiscard]] std::vector<RankPair> tests_of_slow_ranks(double usual) const;
  // The slow pairs that no slow rank explains. Neighbours come first, since a slow pair of them may
  // be the edge of a group. The others follow, the slowest first.
  [[nodiscard]] std::vector<RankPair> slow_pairs(double usual) const;
  // Fills in the ranks' rates, the groups and the matrices.
  void summarise(Links& links) const;

 private:
  [[nodiscard]] int ranks() const { return static_cast<int>(send_.size()); }
  [[nodiscard]] double slower_way(RankPair pair) const;
  [[nodiscard]] std::vector<int> groups(double usual) const;

  int per_node_;
  std::map<RankPair, Reading> best_;
  std::vector<double> send_, receive_;
};

}  // namespace tidesort::probes
