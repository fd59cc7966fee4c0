// Keys in C++. tidesort.hpp includes this.
//
// A value is a number, or an array of numbers with the last most significant. A sort's key is a
// projection from an item to a value, and an order's is a range of values. Any of these may be
// marked `descending` or `byte_string`, or be in a tuple or pair, whose first is most significant:
//
//   std::tuple{&Star::halo, tidesort::descending(&Star::mass)}
//   [](const Star& star) { return std::tuple{star.halo, tidesort::descending(star.mass)}; }
//
// Data members are read in place, which is faster than a function. A projection must not throw.
#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <cstring>
#include <functional>
#include <memory>
#include <new>
#include <ranges>
#include <span>
#include <tuple>
#include <type_traits>
#include <utility>

#include "tidesort_types.h"

namespace tidesort {
namespace detail {

struct Marks {
  bool descending = false;
  bool byte_string = false;

  [[nodiscard]] constexpr Marks with(Marks more) const {
    return {descending != more.descending, byte_string || more.byte_string};
  }
};

// Small parts are copied, so that a projection can mark its local variables.
template <class Part, bool kDescending>
struct Marked {
  using Bare = std::remove_cvref_t<Part>;
  static constexpr Marks kMarks{kDescending, !kDescending};
  static constexpr bool kSmall = std::is_trivially_copyable_v<Bare> && !std::is_array_v<Bare> &&
                                 sizeof(Bare) <= TIDESORT_MAX_KEY_BYTES;

  std::conditional_t<kSmall, Bare, Part> part;
};

}  // namespace detail

// Puts the greatest first. Equal keys still keep their input order, and NaNs still go last.
template <class Part>
detail::Marked<Part, true> descending(Part&& part) {
  return {std::forward<Part>(part)};
}

// Compares values as memcmp does, such as names in arrays of char that are padded with zeros.
template <class Part>
detail::Marked<Part, false> byte_string(Part&& part) {
  return {std::forward<Part>(part)};
}

namespace detail {

template <class Range>
auto span_of(Range& range) {
  return std::span(std::ranges::data(range), std::ranges::size(range));
}

template <class Out, class In>
concept OutputFor = std::ranges::contiguous_range<In> && std::ranges::contiguous_range<Out> &&
                    std::same_as < std::ranges::range_value_t<In>
&, std::ranges::range_reference_t < Out >> ;

template <class Value>
struct Columns {
  using Column = Value;
  static constexpr std::size_t count = 1;
};
template <class Value, std::size_t N>
struct Columns<std::array<Value, N>> {
  using Column = Value;
  static constexpr std::size_t count = N;
};
template <class Value, std::size_t N>
struct Columns<Value[N]> : Columns<std::array<Value, N>> {};

template <class Value>
concept Numbers = std::is_arithmetic_v<typename Columns<Value>::Column> &&
                  sizeof(typename Columns<Value>::Column) <= 8;

template <class Number>
inline constexpr int kTypeOf = std::is_floating_point_v<Number> ? TIDESORT_FLOAT
                               : std::is_signed_v<Number>       ? TIDESORT_SIGNED
                                                                : TIDESORT_UNSIGNED;

template <class Item, class Projection>
using Projected = std::remove_cvref_t<std::invoke_result_t<Projection&, const Item&>>;

template <class Part>
inline constexpr bool kIsTuple = false;
template <class... Parts>
inline constexpr bool kIsTuple<std::tuple<Parts...>> = true;
template <class First, class Second>
inline constexpr bool kIsTuple<std::pair<First, Second>> = true;

template <class Part>
inline constexpr bool kIsMarked = false;
template <class Part, bool kDescending>
inline constexpr bool kIsMarked<Marked<Part, kDescending>> = true;

// Calls visit(part, marks) for each part of a key that is no tuple, the most significant first.
template <class Key, class Visit>
void each_part(Key& key, Marks marks, const Visit& visit) {
  if constexpr (kIsTuple<std::remove_cv_t<Key>>) {
    std::apply([&](auto&... parts) { (each_part(parts, marks, visit), ...); }, key);
  } else if constexpr (kIsMarked<std::remove_cv_t<Key>>) {
    each_part(key.part, marks.with(Key::kMarks), visit);
  } else {
    visit(key, marks);
  }
}

// Writes the values of an item's key, one after another.
template <class Item, class Key>
void extract(const void* item, void* out, void* key) noexcept {
  auto* next = static_cast<std::byte*>(out);
  each_part(*static_cast<Key*>(key), {}, [&](auto& projection, Marks) {
    const auto& values = std::invoke(projection, *static_cast<const Item*>(item));
    each_part(values, {}, [&](const auto& value, Marks) {
      std::memcpy(next, std::addressof(value), sizeof value);
      next += sizeof value;
    });
  });
}

template <class Projection>
inline constexpr bool kReadsInPlace =
    std::is_member_object_pointer_v<Projection> || std::is_same_v<Projection, std::identity>;

template <class Item, class Projection>
std::size_t offset_of(const Projection& projection) {
  if constexpr (std::is_member_object_pointer_v<Projection>) {
    alignas(Item) static std::byte room[sizeof(Item)];  // Only its address is used.
    const auto* member = std::addressof(std::launder(reinterpret_cast<Item*>(room))->*projection);
    return static_cast<std::size_t>(reinterpret_cast<const std::byte*>(member) - room);
  }
  return 0;
}

// There is room for one field too many, so that the library can refuse a longer key.
struct Fields {
  std::array<tidesort_field, TIDESORT_MAX_KEY_COLUMNS + 1> list{};
  std::size_t count = 0;
  bool in_place = true;

  // Adds the fields of a value that lies at `offset`, or in the array `values`. The values of a
  // tuple follow each other. Returns the offset after them.
  template <class Value>
  std::size_t add(Marks marks, std::size_t offset, const void* values = nullptr) {
    if constexpr (kIsTuple<Value>) {
      [&]<std::size_t... kAt>(std::index_sequence<kAt...>) {
        ((offset = add<std::remove_cvref_t<std::tuple_element_t<kAt, Value>>>(marks, offset)), ...);
      }
      (std::make_index_sequence<std::tuple_size_v<Value>>{});
      return offset;
    } else if constexpr (kIsMarked<Value>) {
      return add<typename Value::Bare>(marks.with(Value::kMarks), offset);
    } else {
      using Column = typename Columns<Value>::Column;
      constexpr bool kRaw = std::is_same_v<Column, std::byte>;
      static_assert(Numbers<Value> || kRaw,
                    "a key is a number of up to 8 bytes, or an array of such");
      const int type = marks.byte_string || kRaw ? TIDESORT_BYTES : kTypeOf<Column>;
      const bool whole = type == TIDESORT_BYTES || type == TIDESORT_UNSIGNED;
      const std::size_t bytes = whole ? sizeof(Value) : sizeof(Column);
      for (std::size_t at = sizeof(Value); at > 0 && count < list.size();) {
        at -= bytes;
        list[count++] = {sizeof(tidesort_field),
                         type,
                         0,
                         bytes,
                         marks.descending ? 1 : 0,
                         offset + at,
                         values != nullptr ? static_cast<const std::byte*>(values) + at : nullptr,
                         sizeof(Value)};
      }
      return offset + sizeof(Value);
    }
  }
};

template <class Item, class Key>
Fields fields_in(Key& key) {
  Fields fields;
  each_part(key, {}, [&]<class Projection>(Projection&, Marks) {
    fields.in_place = fields.in_place && kReadsInPlace<std::remove_cv_t<Projection>>;
  });
  std::size_t next = 0;
  each_part(key, {}, [&]<class Projection>(Projection& projection, Marks marks) {
    next = fields.add<Projected<Item, Projection>>(
        marks, fields.in_place ? offset_of<Item>(projection) : next);
  });
  return fields;
}

}  // namespace detail
}  // namespace tidesort
