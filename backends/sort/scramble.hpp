// Random numbers that repeat from run to run and from rank to rank.
#pragma once

#include <cstdint>

namespace tidesort {

// The output function of SplitMix64 (Steele, Lea and Flood, 2014): one-to-one, and well mixed.
constexpr std::uint64_t scramble(std::uint64_t counter) {
  std::uint64_t bits = (counter + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

}  // namespace tidesort
