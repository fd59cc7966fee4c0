#include "verify/key_order.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <functional>
#include <numeric>
#include <optional>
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

struct Time {
  std::int64_t ticks;
};

// A number as it compares. A NaN and "not a time" have no value.
template <class Number>
auto value_at(const std::byte* column, bool big_endian) {
  std::array<std::byte, sizeof(Number)> bytes{};
  std::memcpy(bytes.data(), column, bytes.size());
  if (big_endian) std::reverse(bytes.begin(), bytes.end());
  Number number{};
  std::memcpy(&number, bytes.data(), bytes.size());
  if constexpr (std::is_integral_v<Number>) {
    return std::optional(number);
  } else if constexpr (std::is_same_v<Number, Time>) {
    return number.ticks != INT64_MIN ? std::optional(number.ticks) : std::nullopt;
  } else {
    using Real = std::conditional_t<std::is_same_v<Number, Half>, double, Number>;
    const auto real = static_cast<Real>(number);
    return !std::isnan(real) ? std::optional(real) : std::nullopt;
  }
}

template <class Number>
int compare_numbers(const KeyPart& part, const std::byte* a, const std::byte* b) {
  for (std::size_t end = part.bytes; end > 0; end -= sizeof(Number)) {
    const auto x = value_at<Number>(a + end - sizeof(Number), part.big_endian);
    const auto y = value_at<Number>(b + end - sizeof(Number), part.big_endian);
    if (x == y) continue;
    if (!x || !y) return x ? -1 : 1;
    return (part.descending ? *y < *x : *x < *y) ? -1 : 1;
  }
  return 0;
}

int compare_bytes(const KeyPart& part, const std::byte* a, const std::byte* b) {
  return part.descending ? std::memcmp(b, a, part.bytes) : std::memcmp(a, b, part.bytes);
}

// The comparison of the one of these types that has `width` bytes, or null.
template <class Number, class... Others>
KeyPart::Compare of_width(std::size_t width) {
  if (width == sizeof(Number)) return compare_numbers<Number>;
  if constexpr (sizeof...(Others) > 0) return of_width<Others...>(width);
  return nullptr;
}

KeyPart::Compare comparison_of(int type, std::size_t width) {
  if (type == TIDESORT_UNSIGNED) return of_width<uint8_t, uint16_t, uint32_t, uint64_t>(width);
  if (type == TIDESORT_SIGNED) return of_width<int8_t, int16_t, int32_t, int64_t>(width);
  if (type == TIDESORT_FLOAT) return of_width<Half, float, double, long double>(width);
  return type == TIDESORT_TIME ? of_width<Time>(width) : nullptr;
}

// A struct from a newer header will do, while all that it adds is zero.
bool is_readable(const tidesort_field& field) {
  const auto* bytes = reinterpret_cast<const char*>(&field);
  return field.size >= sizeof field && field.size <= 4096 &&
         std::all_of(bytes + sizeof field, bytes + field.size, std::logical_not<>{});
}

}  // namespace

KeyOrder::KeyOrder(const tidesort_key* key) {
  const tidesort_key given = key != nullptr ? *key : tidesort_key{};
  extract_ = given.extract;
  arg_ = given.arg;
  const std::size_t width = given.column_bytes > 0 ? given.column_bytes : 8;
  if (given.type > TIDESORT_FLOAT || given.columns > TIDESORT_MAX_KEY_BYTES) return;
  parts_.push_back({comparison_of(given.type, width), extract_ != nullptr ? 0 : given.offset,
                    std::max<std::size_t>(given.columns, 1) * width, given.big_endian != 0, false});
}

KeyOrder::KeyOrder(const tidesort_field* fields, std::size_t count, Extract extract, void* arg)
    : extract_(extract), arg_(arg) {
  for (const tidesort_field* field = fields; field != nullptr && parts_.size() < count;) {
    KeyPart& part = parts_.emplace_back();
    if (!is_readable(*field) || parts_.size() > TIDESORT_MAX_KEY_BYTES) return;
    const std::size_t bytes = field->bytes > 0 ? field->bytes : 8;
    part = {comparison_of(field->type, bytes), field->offset, bytes, field->big_endian != 0,
            field->descending != 0};
    // A long unsigned number is a row of digits, each of up to 8 bytes.
    if (field->type == TIDESORT_UNSIGNED) {
      part.compare =
          part.big_endian ? compare_bytes : comparison_of(field->type, std::gcd(bytes, 8));
    }
    if (field->type == TIDESORT_BYTES) part.compare = compare_bytes;
    field =
        reinterpret_cast<const tidesort_field*>(reinterpret_cast<const char*>(field) + field->size);
  }
}

bool KeyOrder::fits(std::size_t item_bytes) const {
  const std::size_t room = extract_ != nullptr ? TIDESORT_MAX_KEY_BYTES : item_bytes;
  for (std::size_t left = TIDESORT_MAX_KEY_BYTES; const KeyPart& part : parts_) {
    if (part.compare == nullptr || part.offset > room) return false;
    if (part.bytes > std::min(left, room - part.offset)) return false;
    left -= part.bytes;
  }
  return !parts_.empty();
}

const std::byte* KeyOrder::read(const std::byte* item, KeyBytes& buffer) const {
  if (extract_ == nullptr) return item;
  extract_(item, buffer.data(), arg_);
  return buffer.data();
}

int KeyOrder::compare(const std::byte* key, const std::byte* other, bool copies) const {
  for (std::size_t before = 0; const KeyPart& part : parts_) {
    const std::size_t at = copies ? before : part.offset;
    if (const int order = part.compare(part, key + at, other + at); order != 0) return order;
    before += part.bytes;
  }
  return 0;
}

KeyBytes KeyOrder::copy(const std::byte* key) const {
  KeyBytes copied{};
  std::byte* to = copied.data();
  for (const KeyPart& part : parts_) to = std::copy_n(key + part.offset, part.bytes, to);
  return copied;
}

}  // namespace tidesort
