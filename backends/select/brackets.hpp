// Brackets are ranges of the sorted order that hold the wanted places, and few other items.
//
//   sorted order   ....[..x...]...........[...x.x..]......      x is a wanted place
//
// A round draws a shared sample from the brackets, and takes narrower ones from it. One pass then
// counts the items below each, and keeps those inside. The counts show whether every place is still
// inside, so a poor sample costs a round, but never changes the result.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "select/records.hpp"
#include "sort/cache_sort.hpp"
#include "sort/levels.hpp"

namespace tidesort {

class Brackets {
 public:
  // There is one bracket at first, which holds all items. `end` is the cut after them, in places.
  Brackets(Context& context, const Source& source, const Cut& end);

  // Makes all allocations. `samples` is the same on all ranks.
  void reserve(std::size_t samples);

  // Collective. Narrows the brackets around the sorted `places`, until every rank's items inside
  // them fit in its `room`. Returns whether they do, and then their records are there.
  bool narrow(std::span<const std::uint64_t> places, std::span<Word> room, CacheSorter& sorter);
  // Local. Writes the records of this rank's items inside the brackets, as far as they fit.
  void keep(std::span<Word> room);

  // This rank's items inside the brackets.
  [[nodiscard]] std::size_t held() const { return held_; }
  // The cut after the places inside the brackets, and where a place lies among those.
  [[nodiscard]] const Cut& end() const { return end_; }
  [[nodiscard]] std::uint64_t position_of(std::uint64_t place) const;

 private:
  struct Bracket {
    Record low, high;             // It holds the records from `low` on that precede `high`.
    std::uint64_t below, inside;  // The places before it and in it, on all ranks.

    [[nodiscard]] bool holds(std::uint64_t place) const { return place - below < inside; }
  };

  template <class Visit>
  void sift(std::span<const Bracket> brackets, Visit visit);
  template <class Visit>
  void sift_block(const Bracket& bracket, Stretch block, std::uint64_t* tally, Visit& visit);
  std::size_t keep(std::span<const Bracket> brackets, std::span<Word> room);
  std::span<Word> draw_sample(std::uint64_t round, CacheSorter& sorter);
  bool propose(std::span<const std::uint64_t> places, std::span<const Word> sample);

  Context& context_;
  const Source& source_;
  Cut end_;
  std::size_t held_;
  bool whole_ = true;  // Whether the one bracket still holds all items.
  Table<Bracket> brackets_, proposed_;
  Table<Word> sample_;            // Its records, and as much work space.
  Table<Word> block_;             // kPackItems of each word of the keys, and then of their places.
  Table<std::uint64_t> tallies_;  // This rank's places below and inside each bracket.
};

}  // namespace tidesort
