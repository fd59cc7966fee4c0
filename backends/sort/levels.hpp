// Each level cuts a range of ranks into parts, and moves every item to its part. The next level
// works inside each part. The parts of the last level are single ranks.
//
//   level 1   | 0  1  2  3    4  5  6  7    8  9 10 11 |     3 parts, each a whole node
//   level 2   | 0  1  2  3 |  4  5  6  7 |  8  9 10 11 |     4 parts in each node
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "sort/combining.hpp"
#include "sort/context.hpp"
#include "sort/directory.hpp"
#include "sort/survey.hpp"
#include "sort/tree.hpp"
#include "sort/waves.hpp"

namespace tidesort {

// A position in the stable sorted order of a range's items, given as three counts.
struct Cut {
  std::uint64_t mine;   // The items before it that this rank holds.
  std::uint64_t lower;  // The items before it that lower ranks hold.
  std::uint64_t total;  // The items before it on all ranks of the range.
};

// One level, as one rank sees it. Positions count from the start of the range's output.
struct Level {
  Level(Context& context, const Survey& survey);

  Range ranks{};
  Table<int> first_rank;                // Of each part, and then the end of the range.
  Table<std::uint64_t> first_position;  // The same for positions in the output.
  Cut end{};                            // The cut after the last item.
  std::size_t my_part = 0;
  std::uint64_t my_position = 0;  // Where this rank's output starts.
  bool even;                      // Whether all ranks ask for the same number of items.
  std::uint64_t width;  // That number if they do, or else the most that any brings or asks for.
  bool last = false;    // Whether this is the last level.
  Combining combining;  // Its teams are single ranks if the level does not combine.
  bool packs = false;   // Whether it sends long payloads together with their headers.

  // These are set by `lay_out`.
  std::uint64_t out_count = 0;
  Table<Slice> shares;  // What this rank has for each part.
  Table<Piece> pieces;  // What it sends in the current wave.

  Waves waves;
  Directory directory;
  Combiner combiner;

  [[nodiscard]] std::size_t parts() const { return first_rank.size() - 1; }
  [[nodiscard]] std::size_t part_of(std::int64_t rank) const {
    return std::upper_bound(first_rank.begin(), first_rank.end(), rank) - first_rank.begin() - 1;
  }
  [[nodiscard]] bool needs_directory() const {
    return !even && parts() < static_cast<std::size_t>(ranks.size());
  }
  // For reductions and scans over the level's ranks.
  [[nodiscard]] Tree tree(Transport& transport) const { return {transport, ranks}; }
};

class Levels {
 public:
  Levels(Context& context, const Survey& survey, std::size_t item_bytes);
  Levels(const Levels&) = delete;
  Levels& operator=(const Levels&) = delete;
  ~Levels();

  [[nodiscard]] int count() const { return count_; }
  [[nodiscard]] std::size_t most_parts() const { return most_parts_; }
  // Local. Makes all the allocations that the levels, their layout and their delivery need.
  // Returns the most pieces that can wait at this rank.
  std::size_t reserve();

  // Starts the next level. Collective over the part in which the previous level left this rank.
  // `held` is the number of items that this rank has now.
  Level& descend(std::uint64_t held);
  // Local. Makes the first level the next one again.
  void rewind();

 private:
  // What a level keeps whole as it cuts its range into parts: groups of nodes, nodes, or ranks.
  struct Units {
    std::uint64_t count;
    std::uint64_t mine;
    bool leader;  // Whether this rank is the first of its unit.
    int levels;   // The levels left to separate these units, including this one.
    Combining combining;
    bool packs;
  };

  [[nodiscard]] Units units() const;
  [[nodiscard]] std::size_t most_pieces() const;

  Context& context_;
  const Survey& survey_;
  std::size_t item_bytes_;
  int count_;
  int by_groups_ = 0;  // How many levels cut between groups of nodes.
  int by_nodes_ = 0;   // How many cut between groups or between nodes.
  int opened_ = 0;     // How many have been started.
  std::size_t most_parts_;
  // For the levels that cut between groups, between nodes, and between ranks.
  std::array<Combining, 3> combining_{};
  std::array<bool, 3> packs_{};
  Range ranks_{};  // The range that the next level cuts.
  Range nodes_{};
  Level level_;
  Table<std::uint64_t> sums_;
};

}  // namespace tidesort
