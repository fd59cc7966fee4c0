// The typed C++20 interface. tidesort.h states the contract: order, stability, memory and errors.
//
//   tidesort::Sorter sorter(MPI_COMM_WORLD);
//   if (sorter.sort(std::span(particles), &Particle::id) != TIDESORT_OK) puts(sorter.message());
#pragma once

#include <array>
#include <cstddef>
#include <cstring>
#include <functional>
#include <memory>
#include <new>
#include <span>
#include <type_traits>

#include "tidesort.h"

namespace tidesort {
namespace detail {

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

template <class Item, class Projection>
using Projected = std::remove_cvref_t<std::invoke_result_t<Projection&, const Item&>>;

template <class Item, class Projection>
void extract(const void* item, void* key, void* projection) noexcept {
  auto& project = *static_cast<Projection*>(projection);
  std::memcpy(key,
              std::addressof(static_cast<const Projected<Item, Projection>&>(
                  std::invoke(project, *static_cast<const Item*>(item)))),
              sizeof(Projected<Item, Projection>));
}

// A data member, or the item itself, is read in place. Anything else goes through a callback.
template <class Item, class Projection>
tidesort_key key_of(Projection& projection) {
  using Shape = Columns<Projected<Item, Projection>>;
  using Column = typename Shape::Column;
  static_assert(std::is_trivially_copyable_v<Item>, "items travel as bytes");
  static_assert(alignof(Item) <= 64, "scratch memory is aligned to 64 bytes");
  static_assert(std::is_arithmetic_v<Column> && sizeof(Column) <= 8,
                "a key is a number of up to 8 bytes, or an array of such");
  tidesort_key key{};
  key.type = std::is_floating_point_v<Column> ? TIDESORT_FLOAT
             : std::is_signed_v<Column>       ? TIDESORT_SIGNED
                                              : TIDESORT_UNSIGNED;
  key.column_bytes = sizeof(Column);
  key.columns = Shape::count;
  if constexpr (std::is_member_object_pointer_v<Projection>) {
    alignas(Item) static std::byte room[sizeof(Item)];  // Only its address is used.
    const auto* member = std::addressof(std::launder(reinterpret_cast<Item*>(room))->*projection);
    key.offset = static_cast<std::size_t>(reinterpret_cast<const std::byte*>(member) - room);
  } else if constexpr (!std::is_same_v<Projection, std::identity>) {
    key.extract = extract<Item, Projection>;
    key.arg = std::addressof(projection);
  }
  return key;
}

}  // namespace detail

// Construction, destruction and sorting are collective. A projection gives a number, or an array
// of numbers with the last most significant; it must not throw.
class Sorter {
 public:
  explicit Sorter(MPI_Comm comm, const tidesort_options& options = {}) noexcept {
    tidesort_context* context = nullptr;
    created_ = tidesort_create(comm, &options, &context);
    context_.reset(context);
  }

  // See tidesort_set_network. The struct's `size` is filled in here.
  void set_network(tidesort_network network) noexcept {
    network.size = sizeof network;
    tidesort_set_network(context_.get(), &network);
  }

  template <class Item, std::size_t N, class Projection = std::identity>
  [[nodiscard]] tidesort_status sort(std::span<Item, N> items,
                                     Projection projection = {}) noexcept {
    return sort_into(items, items, std::move(projection));
  }

  template <class In, std::size_t N, class Item, std::size_t M, class Projection = std::identity>
  requires std::is_same_v<std::remove_const_t<In>, Item>
  [[nodiscard]] tidesort_status sort_into(std::span<In, N> items, std::span<Item, M> out,
                                          Projection projection = {}) noexcept {
    if (created_ != TIDESORT_OK) return created_;
    const tidesort_key key = detail::key_of<Item>(projection);
    return tidesort_sort_into(context_.get(), items.data(), items.size(), out.data(), out.size(),
                              sizeof(Item), &key);
  }

  // Collective. See tidesort_share_by_speed.
  [[nodiscard]] std::size_t share_by_speed(std::size_t count, double seconds) noexcept {
    return tidesort_share_by_speed(context_.get(), count, seconds);
  }

  [[nodiscard]] const char* message() const noexcept { return tidesort_message(context_.get()); }
  [[nodiscard]] tidesort_stats stats() const noexcept {
    return tidesort_last_stats(context_.get());
  }
  [[nodiscard]] tidesort_network_stats network_stats() const noexcept {
    tidesort_network_stats stats{};
    stats.size = sizeof stats;
    tidesort_last_network_stats(context_.get(), &stats);
    return stats;
  }

 private:
  struct Destroy {
    void operator()(tidesort_context* context) const noexcept { tidesort_destroy(context); }
  };
  std::unique_ptr<tidesort_context, Destroy> context_;
  tidesort_status created_;
};

}  // namespace tidesort
