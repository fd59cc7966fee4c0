// Combining: a team's pieces for one part pass through one of its ranks, the forwarder. They adjoin
// in the part's output, so the forwarder sends each receiver one bundle in place of many pieces.
//
//   team        0   1   2   3     Each rank has a piece for each of the parts A and B.
//   forwarders  A   B             Rank 0 collects those for A, and rank 1 those for B.
//
// The pieces for a part go directly if they do not fit in what is left of the forwarder's buffer.
#pragma once

#include <cstddef>
#include <cstdint>

#include "sort/context.hpp"
#include "sort/plan.hpp"
#include "sort/tree.hpp"

namespace tidesort {

struct Level;

// The teams of one level, and what each forwarder has room for.
struct Combining {
  Team team;
  std::uint64_t bytes = 0;
  std::uint64_t pieces = 0;

  static Combining of(const Sizes& sizes, std::uint64_t parts);

  // The ranks of the team that `rank` of `node` is in.
  [[nodiscard]] Range team_of(int rank, Range node) const;
  [[nodiscard]] bool is_forwarder(int rank, Range node) const;
};

class Combiner {
 public:
  Combiner(Context& context, Range node);
  Combiner(const Combiner&) = delete;
  Combiner& operator=(const Combiner&) = delete;
  ~Combiner();

  // `bytes` is the size of this rank's buffer, which is 0 unless it forwards in some level.
  void reserve(std::size_t most_parts, std::size_t bytes);

  // Collective over this rank's team. Hands pieces over to their forwarders, which takes them out
  // of `level.pieces`, and adds the pieces that this rank is to forward. Pieces count bytes.
  // Returns whether the team combined any. On `Channel::handovers`, only the headers move.
  bool combine(Level& level, const std::byte* from, Channel channel = Channel::team);

  [[nodiscard]] std::byte* buffer() const { return buffer_; }

 private:
  // Pieces for one part. Bytes beyond the largest buffer are not counted, so 32 bits are enough.
  struct Load {
    std::uint32_t bytes;
    std::uint32_t pieces;
  };

  struct Assignment {
    bool any;                // Whether any part has a forwarder.
    std::uint64_t expected;  // The bytes that this rank collects.
  };

  [[nodiscard]] bool leaves_node(const Piece& piece) const;
  Assignment assign_parts(const Level& level, Range team);

  Context& context_;
  Range node_;
  std::size_t bytes_ = 0;
  std::byte* buffer_ = nullptr;
  Table<Load> loads_;
};

}  // namespace tidesort
