// Phase 2: find the splitters, the exact positions at which the items are divided among the parts.
//
// Each splitter lies in a window between two known cuts. Sums of the buckets' counts narrow each
// window to one bucket, and only those buckets are sorted. A round then samples candidates from the
// items in the open windows, counts the items before each candidate, and keeps the closest cuts.
// Items compare by key, then rank, then position. So equal keys are no special case, and the number
// of rounds depends on the number of items rather than on the width of the key.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "sort/context.hpp"
#include "sort/levels.hpp"
#include "sort/partition.hpp"

namespace tidesort {

class Splitters {
 public:
  Splitters(Context& context, const Key& key);

  void reserve(std::size_t most_parts, std::size_t most_buckets);

  // Collective over the level's ranks. Returns the cut at the start of each part, and then the end.
  std::span<const Cut> find(const Level& level, Partition& partition);

 private:
  // From these values and the windows, every rank derives the same candidates for a round.
  struct Round {
    std::span<const std::uint64_t> targets;
    std::uint64_t per_window;
    std::uint64_t number;
  };

  std::size_t narrow_to_buckets(Tree& tree, std::span<const std::uint64_t> targets,
                                const Partition& partition);
  Scan<std::uint64_t> offer_counts(Tree& tree, std::span<const std::uint64_t> targets);
  void sort_windows(Partition& partition);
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
