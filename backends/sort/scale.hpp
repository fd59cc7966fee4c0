// Dividing a range of words into bins of equal width, with one multiplication.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>

#include "sort/key.hpp"

namespace tidesort {

// A logarithm in fixed point, which is linear between powers of two. It takes 0 for 1.
inline Word log_of(Word word) {
  const int zeros = std::countl_zero(word | 1);
  return static_cast<Word>(63 - zeros) << 51 | word << zeros << 1 >> 13;
}
constexpr int kLogBits = 57;

class Scale {
 public:
  Scale() = default;
  // If the extent has fewer values than there are bins, each value has a bin to itself.
  Scale(Extent extent, std::size_t bins)
      : low_(extent.low),
        width_(std::min(extent.high - extent.low, ~Word{0} - 1) + 1),
        factor_(width_ <= bins ? ~Word{0} : static_cast<Word>(((Wide{bins} << 64) - 1) / width_)) {}

  // A word outside the extent goes to the bin at the nearer end.
  std::size_t operator()(Word word) const {
    Word offset = word - low_;
    if (offset >= width_) [[unlikely]] {
      offset = word < low_ ? 0 : width_ - 1;
    }
    return static_cast<std::size_t>(Wide{offset + 1} * factor_ >> 64);
  }

 private:
  using Wide = __uint128_t;

  Word low_, width_, factor_;
};

}  // namespace tidesort
