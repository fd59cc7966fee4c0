// The public structs that carry their size.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

namespace tidesort {

// A caller's struct is longer than ours if its header is newer. That is fine while the fields that
// we lack have their default.
template <class Struct>
bool has_known_size(const Struct& given) {
  constexpr std::size_t kLongestStruct = 4096;
  if (given.size < sizeof given || given.size > kLongestStruct) return false;
  const std::span bytes(reinterpret_cast<const char*>(&given), given.size);
  return std::ranges::all_of(bytes.subspan(sizeof given), [](char byte) { return byte == 0; });
}

}  // namespace tidesort
