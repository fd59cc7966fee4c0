// Waves bound the messages that can wait at a rank, however many ranks have something for it.
//
// Call a length tiny if more than W of it fit on a rank, where W is kWavePieces. A rank gets at
// most W + 2 pieces that are not tiny, so a level has one wave unless a part has over W tiny ones.
// The reduction that opens a later wave also proves that all ranks have finished the one before.
//
// Where they are spread over a part's ranks, every slot of its output (see layout.hpp) is divided
// into equal stripes, so many that at most W pieces start in each. A wave fills one stripe of every
// slot, which keeps all receivers busy.
//
//   stripes   | 1 2 3 | 1 2 3 | 1 2 3 |        cuts   |1|2|3| 4                 |
//
// Where they crowd in one place, that would take too many waves. The part's output is then cut at
// every Wth tiny piece, and the stretches between the cuts are filled one per wave.
//
// The same is done for ranks that ask for a tiny number of items, which bounds the directory.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "sort/tree.hpp"
#include "transport/transport.hpp"

namespace tidesort {

struct Level;

// Consecutive positions in the output of a level's range.
struct Stretch {
  std::uint64_t begin;
  std::uint64_t end;

  [[nodiscard]] std::uint64_t length() const { return end - begin; }
  // What it shares with `other`, which may be empty.
  [[nodiscard]] Stretch within(Stretch other) const {
    const std::uint64_t first = std::max(begin, other.begin);
    return {first, std::max(first, std::min(end, other.end))};
  }
};

class Waves {
 public:
  explicit Waves(Transport& transport);

  // `width` is the most items that a rank asks for, or more.
  void reserve(std::size_t most_parts, std::uint64_t width);
  // The most pieces, queries or claims that a rank gets in one wave.
  [[nodiscard]] std::size_t most_received() const;

  // Both are collective over the level's ranks. `open` starts the first wave, given the level's
  // shares. `advance` starts the next one, or returns false if there is none.
  void open(const Level& level);
  bool advance(const Level& level);

  [[nodiscard]] bool several() const { return has_cuts_ || stripes_ > 1; }
  // The current wave covers what both of these give. `clip` is for a stretch that lies in `part`,
  // and `stripe` for the slot of `part` that starts at position `slot`.
  [[nodiscard]] Stretch clip(std::size_t part, Stretch stretch) const;
  [[nodiscard]] Stretch stripe(std::size_t part, std::uint64_t slot) const;

 private:
  struct Progress {
    Stretch wave;
    std::uint64_t left;  // The items of this wave and of the later ones.
    std::uint64_t cut;   // Where this rank's share cuts the part, or 0.
  };

  [[nodiscard]] bool possible(int ranks) const;
  Scan<std::uint64_t> count_tiny(const Level& level);
  std::uint64_t most_in_a_stripe(const Level& level);
  bool find_stripes(const Level& level, std::uint64_t most_stripes);
  void find_cuts(const Level& level, const Scan<std::uint64_t>& tiny);
  void find_ends(const Level& level);

  Transport& transport_;
  std::uint64_t width_ = 0;
  std::uint64_t stripes_ = 1;  // In each slot.
  std::uint64_t stripes_done_ = 0;
  bool has_cuts_ = false;
  std::uint64_t output_cut_ = 0;  // Where this rank's output cuts its own part, or 0.
  Table<Progress> parts_;
  Table<std::uint64_t> sums_;
};

}  // namespace tidesort
