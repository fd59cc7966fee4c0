// The order of keys, by their values as numbers. The sort compares bit patterns instead, so the two
// are unlikely to have the same bug.
#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "tidesort_types.h"

namespace tidesort {

struct alignas(8) KeyBytes : std::array<std::byte, TIDESORT_MAX_KEY_BYTES> {};

// Adjacent numbers of one type, of which the last is the most significant, or a string of bytes.
struct KeyPart {
  using Compare = int (*)(const KeyPart&, const std::byte*, const std::byte*);

  Compare compare;  // Null if the caller's type or width is invalid.
  std::size_t offset, bytes;
  bool big_endian, descending;
};

class KeyOrder {
 public:
  using Extract = decltype(tidesort_key::extract);

  KeyOrder(const tidesort_key* key);  // Not explicit, so a caller can pass its key as it is.
  KeyOrder(const tidesort_field* fields, std::size_t count, Extract extract, void* arg);

  // Whether the key is valid for such items. No key may be read otherwise.
  [[nodiscard]] bool fits(std::size_t item_bytes) const;
  // Returns what holds the item's key: the item or, if a callback extracts the key, `buffer`.
  const std::byte* read(const std::byte* item, KeyBytes& buffer) const;
  // The parts of a key from `read`, side by side, so that they can go to another rank.
  [[nodiscard]] KeyBytes copy(const std::byte* key) const;
  // Negative, zero or positive, as for memcmp. Both keys are from `read`, or both are copies.
  [[nodiscard]] int compare(const std::byte* key, const std::byte* other,
                            bool copies = false) const;

 private:
  std::vector<KeyPart> parts_;  // The most significant comes first.
  Extract extract_;
  void* arg_;
};

}  // namespace tidesort
