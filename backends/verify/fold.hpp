// A fold is an allreduce that combines values in rank order. It is the only collective that the
// verifier and the driver need, and it shares no code with the sort's collectives.
#pragma once

#include <cstddef>
#include <cstring>
#include <functional>
#include <span>
#include <type_traits>

namespace tidesort {

// Combines the value of a range of ranks into `lower`, the value of the range just below it.
using Append = std::function<void(std::span<std::byte> lower, std::span<const std::byte> higher)>;

// Collective. Replaces `value` on every rank with the values of all ranks, combined in rank order.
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
