// Phase 2: find the splitters, the exact positions at which the items are divided among the parts.
//
// Each splitter lies in a window between two known cuts. Sums of the buckets' counts narrow each
// window to one bucket, and only those buckets are sorted. A round then samples candidates from the
// items in the open windows, counts the items before each candidate, and keeps the closest cuts.
// Items compare by key, then rank, then position. So equal keys are no special case, and the number
// of rounds depends on the number of items rather than on the width of the key.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "sort/context.hpp"
#include "sort/levels.hpp"
#include "sort/partition.hpp"

namespace tidesort {

// Sorted items, each of which may fill several positions in a row, as if it were repeated.
struct SortedItems {
  Items items;
  std::span<const std::uint64_t> ends;  // Of each item's positions. Empty if each fills one.

  const std::byte* operator[](std::uint64_t position) const {
    if (ends.empty()) return items[position];
    return items[std::ranges::upper_bound(ends, position) - ends.begin()];
  }
};

class Splitters {
 public:
  Splitters(Context& context, const Key& key);

  void reserve(std::size_t most_parts, std::size_t most_buckets);

  // Collective over the level's ranks. Returns the cut at the start of each part, and then the end.
  std::span<const Cut> find(const Level& level, Partition& partition);
  // Collective over the tree's ranks. The same for any targets, which rise from 0 to `end.total`.
  std::span<const Cut> find(Tree& tree, std::span<const std::uint64_t> targets, const Cut& end,
                            const SortedItems& sorted);

 private:
  // From these values and the windows, every rank derives the same candidates for a round.
  struct Round {
    std::span<const std::uint64_t> targets;
    std::uint64_t per_window;
    std::uint64_t number;
  };

  std::size_t open_windows(std::span<const std::uint64_t> targets, const Cut& end);
  void narrow_to_buckets(Tree& tree, const Level& level, Partition& partition);
  std::span<const std::uint64_t> offer_spaced_edges(Tree& tree,
                                                    std::span<const std::uint64_t> targets,
                                                    const Partition& partition);
  Scan<std::uint64_t> offer_counts(Tree& tree, std::span<const std::uint64_t> targets);
  void sort_windows(Partition& partition);
  template <class Visit>
  void each_candidate(const Round& round, Visit visit) const;
  std::span<const Cut> run_rounds(Tree& tree, std::span<const std::uint64_t> targets,
                                  const SortedItems& sorted);
  void run_round(Tree& tree, const Round& round, const SortedItems& sorted);
  void offer(std::span<const std::uint64_t> targets, const Cut& cut);
  std::size_t tighten(std::span<const std::uint64_t> targets);

  Context& context_;
  const Key& key_;
  Table<Cut> low_, high_;            // Each splitter's window.
  Table<Cut> next_low_, next_high_;  // The same, as this round narrows it.
  Table<std::uint64_t> buffer_;
};

}  // namespace tidesort
