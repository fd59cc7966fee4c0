// A level's exchange, backwards. In each wave the pieces' headers take their usual way, through the
// forwarders too, and the items come back along it. So a rank keeps no list of its senders.
#pragma once

#include <cstddef>

#include "sort/levels.hpp"

namespace tidesort {

class Returns {
 public:
  explicit Returns(Context& context) : context_(context), pieces_(context.meter()) {}

  // `waiting` is the most pieces that can wait at this rank in the level's own exchange.
  void reserve(std::size_t waiting) { pieces_.reserve(waiting); }

  // Collective over the level's ranks. `from` lies as the level's exchange would leave it.
  void run(Level& level, Items from, std::byte* to);

 private:
  // Returns whether the team combined any pieces.
  bool run_wave(Level& level, Items from, std::byte* to);

  Context& context_;
  Table<Piece> pieces_;
};

}  // namespace tidesort
