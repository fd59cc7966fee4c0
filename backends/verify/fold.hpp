// The one collective that the verifier and the driver need. It shares nothing with the sort's.
#pragma once

#include <cstddef>
#include <cstring>
#include <functional>
#include <span>
#include <type_traits>

namespace tidesort {

// Appends the value of some higher ranks to that of the ranks just below them.
using Append = std::function<void(std::span<std::byte> lower, std::span<const std::byte> higher)>;

// Collective. Leaves every rank with all ranks' values, appended in rank order.
using Fold = std::function<void(std::span<std::byte> value, const Append& append)>;

// The same for a plain struct, with append(T& lower, const T& higher).
template <class T, class TypedAppend>
void fold_value(const Fold& fold, T& value, TypedAppend append) {
  static_assert(std::is_trivially_copyable_v<T>);
  fold(std::as_writable_bytes(std::span(&value, 1)), [&](auto /*lower*/, auto higher_bytes) {
    T higher;
    std::memcpy(&higher, higher_bytes.data(), sizeof higher);
    append(value, higher);
  });
}

}  // namespace tidesort
