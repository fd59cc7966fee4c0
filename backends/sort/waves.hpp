// Waves bound the messages that can wait at a rank, however many ranks have something for it.
//
// Call a length tiny if more than W of it fit on a rank, where W is kWavePieces. A rank gets at
// most W + 2 pieces that are not tiny, so only the tiny ones need counting. If a part has more than
// W of them, its output is cut at every Wth, and the stretches between the cuts are filled one per
// wave. The reduction that opens a wave also proves that all ranks have finished the one before.
//
// The same is done for ranks that ask for a tiny number of items, which bounds the directory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "transport/transport.hpp"

namespace tidesort {

struct Level;

// Consecutive positions in the output of a level's range.
struct Stretch {
  std::uint64_t begin;
  std::uint64_t end;

  [[nodiscard]] std::uint64_t length() const { return end - begin; }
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

  [[nodiscard]] bool several() const { return several_; }
  // What the current wave covers of `stretch`, which lies in `part`. It may be empty.
  [[nodiscard]] Stretch clip(std::size_t part, Stretch stretch) const;

 private:
  struct Progress {
    Stretch wave;
    std::uint64_t left;  // The items of this wave and of the later ones.
    std::uint64_t cut;   // Where this rank's share cuts the part, or 0.
  };

  [[nodiscard]] bool possible(int ranks) const;
  void find_ends(const Level& level);

  Transport& transport_;
  std::uint64_t width_ = 0;
  bool several_ = false;
  std::uint64_t output_cut_ = 0;  // Where this rank's output cuts its own part, or 0.
  Table<Progress> parts_;
  Table<std::uint64_t> sums_;
};

}  // namespace tidesort
