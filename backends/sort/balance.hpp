// Load balancing: each rank's share of the items is proportional to its speed. This is Equation 1
// of Groen, Portegies Zwart, Ishiyama and Makino.
#pragma once

#include <cstdint>

#include "transport/transport.hpp"

namespace tidesort {

struct Share {
  std::uint64_t first;  // The global position of the share's first item.
  std::uint64_t count;
};

// Collective. This rank worked on `count` items for `seconds`. The shares add up to exactly the sum
// of the counts. A rank with no items or no time is assumed to have the average speed.
Share share_by_speed(Transport& transport, std::uint64_t count, double seconds);

}  // namespace tidesort
