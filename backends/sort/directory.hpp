// If ranks ask for different numbers of items, no rank can compute who owns an output position, and
// a table of all owners would grow with the number of ranks. So the table is distributed: each rank
// keeps the directory of one slot of its part's output. Owners send it claims on their positions,
// and it replies to the senders' queries.
#pragma once

#include <cstddef>

#include "sort/context.hpp"

namespace tidesort {

struct Level;

class Directory {
 public:
  explicit Directory(Context& context);

  // `most_received` bounds the claims and the queries that a rank gets, as the waves do.
  void reserve(std::size_t most_parts, std::size_t most_received);

  // Collective over the level's ranks. Fills `level.pieces` for the current wave.
  void look_up(Level& level);

 private:
  void collect_claims(const Level& level, std::uint64_t slot_items);
  void answer(const Piece& query);

  Context& context_;
  Table<Piece> requests_;  // This rank's claims, and then its queries.
  Table<Piece> claims_;    // On this rank's slot.
  Table<Piece> replies_;
};

}  // namespace tidesort
