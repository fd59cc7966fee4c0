// If ranks ask for different numbers of items, no rank can compute who owns an output position, and
// a table of all owners would grow with the number of ranks. So the table is distributed: each rank
// keeps the directory of one slot of its part's output. Owners send it claims on their positions,
// and it replies to the senders' queries.
#pragma once

#include <cstddef>

#include "sort/context.hpp"

namespace tidesort {

struct Level;

// Consecutive items of one rank's array, and their positions in the output of a level's range.
struct Slice {
  std::uint64_t offset;
  std::uint64_t position;
  std::uint64_t count;

  [[nodiscard]] std::uint64_t end() const { return position + count; }
  [[nodiscard]] Piece header(int peer) const { return {offset, position, count, peer}; }
  static Slice of(const Piece& header) { return {header.source, header.target, header.length}; }
};

class Directory {
 public:
  explicit Directory(Context& context);

  // `most_received` bounds the claims and the queries that a rank gets, as the waves do.
  void reserve(std::size_t most_parts, std::size_t most_received);

  // Collective over the level's ranks. Fills `level.pieces` for the current wave.
  void look_up(Level& level);

 private:
  using Claim = std::pair<Slice, std::int64_t>;  // A slice of the output, and its owner.

  std::uint64_t request(const Level& level, std::size_t part, Slice slice);
  void collect_claims(const Level& level, std::uint64_t slot_items);
  void answer(Slice query, std::int64_t asker);

  Context& context_;
  Table<Piece> requests_;  // The headers of this rank's claims, and then of its queries.
  Table<Claim> claims_;    // On this rank's slot.
  Table<Piece> replies_;   // Their headers.
};

}  // namespace tidesort
