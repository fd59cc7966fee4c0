// The typed C++20 interface. tidesort.h states the contract: order, stability, memory and errors.
//
//   tidesort::Sorter sorter(MPI_COMM_WORLD);
//   if (sorter.sort(particles, &Particle::id) != TIDESORT_OK) puts(sorter.message());
#pragma once

// A missing file stops the compiler at once. After an #error, many more errors would follow.
#if __cplusplus <= 201703L
#include "tidesort.hpp needs C++20, so compile with -std=c++20"
#endif

#include <algorithm>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <ranges>
#include <span>
#include <type_traits>

#include "tidesort.h"
#include "tidesort_keys.hpp"

namespace tidesort {
// Where an order cuts the sorted items between ranks; see tidesort_cuts. By default a rank gets as
// many items as it brought. Give `weights` or `out_count` on all ranks or on none.
struct Cuts {
  bool together = false;
  std::optional<std::span<const double>> weights = {};
  std::optional<std::size_t> out_count = {};
};

// See tidesort_order_create. `apply` and `undo` are collective, and need the Sorter that made the
// order, whose `message` tells of their errors.
class Order {
 public:
  // Whether the order could be made. If not, `apply` and `undo` return this too.
  [[nodiscard]] tidesort_status status() const noexcept { return status_; }
  // The number of items that this rank has in sorted order.
  [[nodiscard]] std::size_t count() const noexcept { return tidesort_order_count(order_.get()); }

  template <class In, detail::OutputFor<In> Out>
  [[nodiscard]] tidesort_status apply(const In& items, Out&& out) const noexcept {
    return move_with(tidesort_order_apply, detail::span_of(items), detail::span_of(out));
  }
  template <class In, detail::OutputFor<In> Out>
  [[nodiscard]] tidesort_status undo(const In& items, Out&& out) const noexcept {
    return move_with(tidesort_order_undo, detail::span_of(items), detail::span_of(out));
  }

 private:
  friend class Sorter;
  struct Destroy {
    void operator()(tidesort_order* order) const noexcept { tidesort_order_destroy(order); }
  };

  Order(tidesort_context* context, tidesort_order* order, tidesort_status status) noexcept
      : context_(context), order_(order), status_(status) {}

  template <class Call, class In, class Item>
  tidesort_status move_with(Call call, std::span<In> items, std::span<Item> out) const noexcept {
    static_assert(std::is_trivially_copyable_v<Item>, "items travel as bytes");
    if (status_ != TIDESORT_OK) return status_;
    return call(context_, order_.get(), items.data(), items.size(), out.data(), out.size(),
                sizeof(Item));
  }

  tidesort_context* context_;
  std::unique_ptr<tidesort_order, Destroy> order_;
  tidesort_status status_;
};

// Construction, destruction, sorting and ordering are collective. tidesort_keys.hpp describes keys.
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

  // See tidesort_set_max_scratch. It also bounds the moves of this Sorter's orders.
  void set_max_scratch(std::size_t bytes) noexcept {
    tidesort_set_max_scratch(context_.get(), bytes);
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
    static_assert(std::is_trivially_copyable_v<Item>, "items travel as bytes");
    static_assert(alignof(Item) <= 64, "scratch memory is aligned to 64 bytes");
    const detail::Fields fields = detail::fields_in<Item>(projection);
    return tidesort_sort_by(context_.get(), items.data(), items.size(), out.data(), out.size(),
                            sizeof(Item), fields.list.data(), fields.count,
                            fields.in_place ? nullptr : detail::extract<Item, Projection>,
                            std::addressof(projection));
  }

  // The same for any contiguous ranges, such as vectors.
  template <class Items, class Projection = std::identity>
  requires detail::OutputFor<Items, Items>
  [[nodiscard]] tidesort_status sort(Items&& items, Projection projection = {}) noexcept {
    return sort(detail::span_of(items), std::move(projection));
  }

  template <class In, detail::OutputFor<In> Out, class Projection = std::identity>
  [[nodiscard]] tidesort_status sort_into(const In& items, Out&& out,
                                          Projection projection = {}) noexcept {
    return sort_into(detail::span_of(items), detail::span_of(out), std::move(projection));
  }

  // `keys` is a contiguous range with a value for each item, or a tuple of such ranges.
  template <class Keys>
  [[nodiscard]] Order order(const Keys& keys, const Cuts& cuts = {}) noexcept {
    if (created_ != TIDESORT_OK) return {nullptr, nullptr, created_};
    const std::span<const double> weights = cuts.weights.value_or(std::span<const double>{});
    std::size_t count = weights.size();
    detail::each_part(keys, {}, [&](const auto& values, auto) {
      count = std::max<std::size_t>(count, std::ranges::size(values));
    });
    // An array that is too short is left out, which gives the same error on every rank.
    const auto whole = [count](auto values) {
      return values.size() == count ? values.data() : nullptr;
    };
    detail::Fields fields;
    detail::each_part(keys, {}, [&]<class Values>(const Values& values, detail::Marks marks) {
      using Value = std::ranges::range_value_t<Values>;
      static_assert(!detail::kIsTuple<Value>, "give a tuple of ranges, and not a range of tuples");
      fields.add<Value>(marks, 0, whole(detail::span_of(values)));
    });
    const int rule = cuts.weights     ? TIDESORT_EQUAL_WEIGHTS
                     : cuts.out_count ? TIDESORT_GIVEN_COUNTS
                                      : TIDESORT_SAME_COUNTS;
    const tidesort_cuts chosen{sizeof chosen, rule, cuts.together ? 1 : 0,
                               cuts.out_count.value_or(0), whole(weights)};
    tidesort_order* made = nullptr;
    const tidesort_status status = tidesort_order_create(context_.get(), fields.list.data(),
                                                         fields.count, count, &chosen, &made);
    return {context_.get(), made, status};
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
