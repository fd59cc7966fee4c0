// Moves the cuts between ranks, and keeps the items in their order. It is a level with one part, in
// which a rank finds its few receivers in the directory. Most items usually stay where they are.
#pragma once

#include <cstddef>

#include "order/order.hpp"

namespace tidesort {

class Shifter {
 public:
  // An item has up to `item_bytes`.
  Shifter(Context& context, const Shift& shift, std::size_t item_bytes);

  // The transport must have room for the exchanges of `shift.most` items.
  void reserve();

  // Collective. The stretches are this rank's positions in the whole array, before and after.
  void run(Stretch held, Items from, Stretch wanted, std::byte* to);

 private:
  Context& context_;
  const Shift& shift_;
  std::size_t item_bytes_;
  Level level_;
};

}  // namespace tidesort
