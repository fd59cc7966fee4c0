// Shares in proportion to speed: Equation 1 of Groen, Portegies Zwart, Ishiyama and Makino.
#pragma once

#include <cstdint>

#include "transport/transport.hpp"

namespace tidesort {

struct Share {
  std::uint64_t first;  // Its position among all ranks' items.
  std::uint64_t count;
};

// Collective. This rank worked on `count` items for `seconds`. The portions add up to the counts
// exactly. A rank that has nothing to go by is taken to be as fast as the others on average.
Share share_by_speed(Transport& transport, std::uint64_t count, double seconds);

}  // namespace tidesort
