#include "verify/key_order.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <type_traits>

namespace tidesort {
namespace {

struct Half {
  std::uint16_t bits;

  explicit operator double() const {
    const int exponent = (bits >> 10) & 31;
    const int fraction = bits & 1023;
    double size = std::ldexp(exponent == 0 ? 2 * fraction : 1024 + fraction, exponent - 25);
    if (exponent == 31) size = fraction == 0 ? INFINITY : NAN;
    return (bits >> 15) != 0 ? -size : size;
  }
};

template <class Number>
Number read_column(const std::byte* column, bool big_endian) {
  std::array<std::byte, sizeof(Number)> bytes{};
  std::memcpy(bytes.data(), column, bytes.size());
  if (big_endian) std::reverse(bytes.begin(), bytes.end());
  Number number{};
  std::memcpy(&number, bytes.data(), bytes.size());
  return number;
}

template <class Number>
int compare_numbers(Number a, Number b) {
  if constexpr (std::is_integral_v<Number>) {
    return a < b ? -1 : a > b ? 1 : 0;
  } else {
    const auto x = static_cast<double>(a);
    const auto y = static_cast<double>(b);
    if (std::isnan(x) || std::isnan(y)) return compare_numbers(std::isnan(x), std::isnan(y));
    return x < y ? -1 : x > y ? 1 : 0;
  }
}

template <class Number>
int compare_columns(const tidesort_key& key, const std::byte* a, const std::byte* b) {
  for (std::size_t column = key.columns; column-- > 0;) {
    const std::size_t at = column * sizeof(Number);
    const int order = compare_numbers(read_column<Number>(a + at, key.big_endian != 0),
                                      read_column<Number>(b + at, key.big_endian != 0));
    if (order != 0) return order;
  }
  return 0;
}

template <class Unsigned, class Float>
int compare_as(const tidesort_key& key, const std::byte* a, const std::byte* b) {
  if (key.type == TIDESORT_UNSIGNED) return compare_columns<Unsigned>(key, a, b);
  if (key.type == TIDESORT_SIGNED) return compare_columns<std::make_signed_t<Unsigned>>(key, a, b);
  return compare_columns<Float>(key, a, b);
}

}  // namespace

KeyOrder::KeyOrder(const tidesort_key* key) {
  if (key != nullptr) key_ = *key;
  if (key_.column_bytes == 0) key_.column_bytes = 8;
  if (key_.columns == 0) key_.columns = 1;
}

bool KeyOrder::fits(std::size_t item_bytes) const {
  const std::size_t width = key_.column_bytes;
  const bool integer = key_.type == TIDESORT_UNSIGNED || key_.type == TIDESORT_SIGNED;
  if (!integer && key_.type != TIDESORT_FLOAT) return false;
  if (width != 2 && width != 4 && width != 8 && (width != 1 || !integer)) return false;
  if (key_.columns > TIDESORT_MAX_KEY_BYTES / width) return false;
  return key_.extract != nullptr ||
         (key_.offset <= item_bytes && bytes() <= item_bytes - key_.offset);
}

const std::byte* KeyOrder::read(const std::byte* item, KeyBytes& buffer) const {
  if (key_.extract == nullptr) return item + key_.offset;
  key_.extract(item, buffer.data(), key_.arg);
  return buffer.data();
}

int KeyOrder::compare(const std::byte* key, const std::byte* other) const {
  switch (key_.column_bytes) {
    case 1:
      return compare_as<std::uint8_t, std::uint8_t>(key_, key, other);
    case 2:
      return compare_as<std::uint16_t, Half>(key_, key, other);
    case 4:
      return compare_as<std::uint32_t, float>(key_, key, other);
    default:
      return compare_as<std::uint64_t, double>(key_, key, other);
  }
}

}  // namespace tidesort
