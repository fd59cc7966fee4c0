// The order of keys, by their values as numbers. The sort compares bit patterns instead, so the two
// are unlikely to have the same bug.
#pragma once

#include <array>
#include <cstddef>

#include "tidesort_types.h"

namespace tidesort {

struct alignas(8) KeyBytes : std::array<std::byte, TIDESORT_MAX_KEY_BYTES> {};

class KeyOrder {
 public:
  explicit KeyOrder(const tidesort_key* key);

  [[nodiscard]] bool fits(std::size_t item_bytes) const;
  [[nodiscard]] std::size_t bytes() const { return key_.columns * key_.column_bytes; }
  // Returns the item's key, which lies in the item or, if a callback extracts it, in `buffer`.
  const std::byte* read(const std::byte* item, KeyBytes& buffer) const;
  // Negative, zero or positive, as for memcmp.
  [[nodiscard]] int compare(const std::byte* key, const std::byte* other) const;

 private:
  tidesort_key key_{};
};

}  // namespace tidesort
