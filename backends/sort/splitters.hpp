// Step 2: the exact places at which the range's items part into groups.
//
// Each splitter lies in a window between two known cuts. A round draws candidates from the items
// in the open windows, counts the items before each, and keeps the closest cuts. Items compare by
// key, then rank, then position, so equal keys need no care, and the number of rounds follows the
// number of items and not the width of the key.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "sort/context.hpp"
#include "sort/levels.hpp"

namespace tidesort {

class Splitters {
 public:
  Splitters(Context& context, const Key& key);

  void reserve(std::size_t most_parts);

  // Collective over the level's ranks. The cut at the start of each group, and then the end.
  std::span<const Cut> find(const Level& level, Items sorted);

 private:
  // The candidates of one round, which every rank derives alike from the windows.
  struct Round {
    std::span<const std::uint64_t> targets;
    std::uint64_t per_window;
    std::uint64_t number;
  };

  template <class Visit>
  void each_candidate(const Round& round, Visit visit) const;
  void run_round(Tree& tree, const Round& round, Items sorted);
  void offer(std::span<const std::uint64_t> targets, const Cut& cut);
  std::size_t tighten(std::span<const std::uint64_t> targets);

  Context& context_;
  const Key& key_;
  Table<Cut> low_, high_;            // Each splitter's window.
  Table<Cut> next_low_, next_high_;  // The same, as this round narrows it.
  Table<std::uint64_t> buffer_;
};

}  // namespace tidesort
