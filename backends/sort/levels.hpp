// Levels: each cuts a range of ranks into groups and moves every item to its group. The next
// level works inside each group, and the groups of the last are single ranks.
//
//   level 1   | 0  1  2  3    4  5  6  7    8  9 10 11 |     3 groups, each a whole node
//   level 2   | 0  1  2  3 |  4  5  6  7 |  8  9 10 11 |     4 groups in each node
#pragma once

#include <cstddef>
#include <cstdint>

#include "sort/context.hpp"
#include "sort/survey.hpp"
#include "sort/tree.hpp"

namespace tidesort {

// A place in the stable order of a range's items, as seen from one rank.
struct Cut {
  std::uint64_t mine;   // How many of this rank's items lie before it,
  std::uint64_t lower;  // how many of the lower ranks',
  std::uint64_t total;  // and how many of all ranks'.
};

// One level, as one rank sees it. Positions count from the start of the range's output.
struct Level {
  Range ranks;
  Table<int> first_rank;                // Of each group, and then the end of the range.
  Table<std::uint64_t> first_position;  // Likewise.
  Cut end;                              // After all items.
  std::uint64_t my_position;
  bool even;
  bool last;

  [[nodiscard]] std::size_t parts() const { return first_rank.size() - 1; }
};

// The rule behind `levels = auto`.
int choose_levels(int ranks, int nodes, std::uint64_t bytes_per_rank);

class Levels {
 public:
  Levels(Context& context, const Survey& survey, std::size_t item_bytes);

  [[nodiscard]] int count() const { return count_; }
  [[nodiscard]] std::size_t most_parts() const { return most_parts_; }
  void reserve();

  // Collective over the group that the previous level left this rank in. `held` is the number of
  // items that it has now.
  const Level& descend(std::uint64_t held);

 private:
  // What a level deals into groups.
  struct Units {
    std::uint64_t count;
    std::uint64_t mine;
    bool leader;  // Whether this rank is the first of its unit.
    int levels;   // Those left to tell these units apart, with this one.
  };

  [[nodiscard]] Units units() const;

  Context& context_;
  const Survey& survey_;
  int count_;
  int by_groups_ = 0;  // The level at which each stage ends.
  int by_nodes_ = 0;
  int opened_ = 0;
  std::size_t most_parts_;
  Range ranks_;  // Of the next level.
  Range nodes_{};
  Level level_;
  Table<std::uint64_t> sums_;
};

}  // namespace tidesort
