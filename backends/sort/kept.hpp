// The piece that a rank has for itself in the last exchange. It stays in scratch, and its place in
// the output array stays empty. Scratch has room around it for all the other pieces:
//
//   output    | a | b |   (empty)   | c |
//   scratch   | a |      kept   | b | c |
#pragma once

#include <cstddef>

#include "sort/items.hpp"

namespace tidesort {

// Positions count items, and are in the output array unless they say otherwise.
struct Kept {
  Items items{};           // There are none if the piece was copied, as any other is.
  std::size_t source = 0;  // Its position in scratch.
  std::size_t target = 0;

  [[nodiscard]] std::size_t end() const { return target + items.count; }
  [[nodiscard]] bool holds(std::size_t at) const { return target <= at && at < end(); }

  // Where the item for this position is after the exchange.
  [[nodiscard]] const std::byte* find(Items output, std::size_t at) const {
    return holds(at) ? items[at - target] : output[at];
  }

  // The position in scratch that is set aside for an item of another piece.
  [[nodiscard]] std::size_t place_in_scratch(std::size_t at) const {
    const std::size_t others_before = at < end() ? at : at - items.count;
    return others_before < source ? others_before : others_before + items.count;
  }
  // The position at which those places jump over the kept piece.
  [[nodiscard]] std::size_t jump() const { return source < target ? source : source + items.count; }
};

}  // namespace tidesort
