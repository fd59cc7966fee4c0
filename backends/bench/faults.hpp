// Fault injection, to prove that the checks can fail.
#pragma once

#include <cstddef>
#include <cstdint>

#include "bench/point.hpp"
#include "world/world.hpp"

namespace tidesort::bench {

struct Fault {
  enum class Kind : std::uint8_t {
    none,
    swap,
    drop,
    duplicate,
    payload,
    unstable,
    crash,
    hang,
    slow,
    flip
  };
  enum class Where : std::uint8_t { memory, send, receive };

  Kind kind = Kind::none;
  int rank = 0;  // The rank that crashes, hangs, is slow or flips a bit.
  double factor = 1;
  Where where = Where::memory;
  double chance = 0;  // Of a flip, in each sort.
};

// Throws std::invalid_argument, listing the faults.
Fault parse_fault(const Point& point);

// Local. Does not return on a rank that is to crash or hang.
void stop_if_asked(const Fault& fault, int rank);

// Collective. Corrupts the sorted output in one place, and may lower `count`. Returns null, or the
// reason why this fault cannot change this output.
const char* corrupt(const World& world, const Point& point, const Fault& fault, std::byte* items,
                    std::size_t& count);

}  // namespace tidesort::bench
