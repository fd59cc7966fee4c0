// Arrays of fixed-size items, whose size is known only at run time.
#pragma once

#include <cstddef>
#include <type_traits>

namespace tidesort {

struct Items {
  const std::byte* data;
  std::size_t count;
  std::size_t size;  // Of one item, in bytes.

  const std::byte* operator[](std::size_t index) const { return data + index * size; }
  [[nodiscard]] std::size_t bytes() const { return count * size; }
  [[nodiscard]] Items slice(std::size_t begin, std::size_t end) const {
    return {(*this)[begin], end - begin, size};
  }
};

// Calls `body` with the item size, as a compile-time constant for the common sizes, so that copying
// an item takes a few moves rather than a call to memcpy.
template <class Body>
void with_size(std::size_t size, Body body) {
  switch (size) {
    case 1:
      return body(std::integral_constant<std::size_t, 1>{});
    case 2:
      return body(std::integral_constant<std::size_t, 2>{});
    case 4:
      return body(std::integral_constant<std::size_t, 4>{});
    case 8:
      return body(std::integral_constant<std::size_t, 8>{});
    case 12:
      return body(std::integral_constant<std::size_t, 12>{});
    case 16:
      return body(std::integral_constant<std::size_t, 16>{});
    case 20:
      return body(std::integral_constant<std::size_t, 20>{});
    case 24:
      return body(std::integral_constant<std::size_t, 24>{});
    case 32:
      return body(std::integral_constant<std::size_t, 32>{});
    case 40:
      return body(std::integral_constant<std::size_t, 40>{});
    default:
      return body(size);
  }
}

// Binary search for the first index in [begin, end) at which `holds` is false. It must be true for
// every index before that one, and false for every index after.
template <class Predicate>
std::size_t first_failing(std::size_t begin, std::size_t end, Predicate holds) {
  while (begin < end) {
    const std::size_t middle = begin + (end - begin) / 2;
    if (holds(middle)) {
      begin = middle + 1;
    } else {
      end = middle;
    }
  }
  return begin;
}

}  // namespace tidesort
