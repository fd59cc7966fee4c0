// The weights of a selection. An item fills a place of the sorted order for each unit of its
// weight.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "sort/key.hpp"

namespace tidesort {

// The splitter search counts places in signed integers. Sums stop here, so that none overflows.
constexpr std::uint64_t kTooManyPlaces = std::uint64_t{1} << 62;

class Weights {
 public:
  // Without weights, each item fills one place.
  Weights() = default;
  // Checks the caller's field, which may be null, and describes the unit to `agreement`.
  Weights(const tidesort_field* field, double unit, std::size_t count, Agreement& agreement);

  [[nodiscard]] bool given() const { return unit_ != 0; }
  // Checks the weights of the first `count` items, and returns the places that they fill.
  std::uint64_t total(std::size_t count, Agreement& agreement) const;

  [[nodiscard]] std::uint64_t places_of(std::size_t item) const {
    const double units = weight_of(item) / unit_;
    const auto whole = static_cast<std::int64_t>(units);
    return whole + (static_cast<double>(whole) < units ? 1 : 0);
  }

 private:
  [[nodiscard]] double weight_of(std::size_t item) const {
    const std::byte* at = values_ + static_cast<std::ptrdiff_t>(item) * stride_;
    if (type_ == TIDESORT_FLOAT) return bytes_ == 8 ? load<double>(at) : load<float>(at);
    const auto integer = [&]<class T>(T) {
      return type_ == TIDESORT_SIGNED ? static_cast<double>(load<std::make_signed_t<T>>(at))
                                      : static_cast<double>(load<T>(at));
    };
    if (bytes_ >= 4) return bytes_ == 8 ? integer(std::uint64_t{}) : integer(std::uint32_t{});
    return bytes_ == 2 ? integer(std::uint16_t{}) : integer(std::uint8_t{});
  }

  const std::byte* values_ = nullptr;
  std::ptrdiff_t stride_ = 0;
  int type_ = 0;
  unsigned bytes_ = 0;
  double unit_ = 0;
};

}  // namespace tidesort
