// The C functions for keys of several fields, and for orders.
#include "order/order.hpp"

#include <cinttypes>
#include <memory>
#include <new>

#include "api/bindings.hpp"
#include "api/context.hpp"
#include "order/move.hpp"
#include "order/tight.hpp"

struct tidesort_order {
  tidesort::Route route;
  std::shared_ptr<const std::uint64_t> maker;  // The `orders` of its context.
  std::uint64_t number = 0;                    // The same on every rank.
};

namespace {

using tidesort::Agreement;
using tidesort::Move;
using tidesort::Strips;

void check_arrays(const Strips& arrays, Agreement& agreement) {
  const tidesort::Items in = arrays.in();
  if (in.size < 1 || in.size > TIDESORT_MAX_ORDER_ITEM_BYTES) {
    return agreement.refuse(
        "an item has %zu bytes; it must have 1 to 1073741824, and as many in both arrays", in.size);
  }
  agreement.check_array("items", in.data, in.count, in.size);
  agreement.check_array("items", arrays.out(), arrays.out_count(), in.size);
  agreement.expect("%zu-byte items", in.size);
}

void check_move(const tidesort_context& context, const tidesort_order* order, Move move,
                const Strips& arrays, Agreement& agreement) {
  if (order == nullptr || order->maker != context.orders) {
    return agreement.refuse("the order is %s",
                            order == nullptr ? "a null pointer" : "of another context");
  }
  const bool back = move == Move::undo;
  const std::size_t takes = back ? order->route.out_count() : order->route.count;
  const std::size_t gives = back ? order->route.count : order->route.out_count();
  if (arrays.in().count != takes || arrays.out_count() != gives) {
    agreement.refuse("the arrays have %zu and %zu items, but %s this order takes %zu and gives %zu",
                     arrays.in().count, arrays.out_count(), back ? "undoing" : "applying", takes,
                     gives);
  }
  check_arrays(arrays, agreement);
  agreement.expect(" to %s order %" PRIu64, back ? "undo" : "apply", order->number);
}

tidesort_status move_by_order(tidesort_context* context, const tidesort_order* order, Move move,
                              const Strips& arrays) {
  return tidesort::run_in(context, [&](tidesort::Context& run) {
    run.start();
    Agreement agreement;
    check_move(*context, order, move, arrays, agreement);
    tidesort::SortResult result = agreement.settle(run.transport);
    if (!result.failed()) result = move_items(run, order->route, move, arrays);
    run.end(tidesort::Phase::exchange);
    return result;
  });
}

Strips two_arrays(const void* items, size_t count, void* out, size_t out_count, size_t item_bytes) {
  return {{static_cast<const std::byte*>(items), count, item_bytes},
          static_cast<std::byte*>(out),
          out_count};
}

}  // namespace

extern "C" {

tidesort_status tidesort_sort_by(tidesort_context* context, const void* items, size_t count,
                                 void* out, size_t out_count, size_t item_bytes,
                                 const tidesort_field* fields, size_t field_count,
                                 void (*extract)(const void*, void*, void*), void* arg) {
  return tidesort::run_in(context, [&](tidesort::Context& run) {
    return sort_within_limit(run, {{static_cast<const std::byte*>(items), count, item_bytes},
                                   static_cast<std::byte*>(out),
                                   out_count,
                                   tidesort::Key(fields, field_count, extract, arg)});
  });
}

tidesort_status tidesort_order_create(tidesort_context* context, const tidesort_field* fields,
                                      size_t field_count, size_t count, const tidesort_cuts* cuts,
                                      tidesort_order** order) {
  if (order != nullptr) *order = nullptr;
  return tidesort::run_in(context, [&](tidesort::Context& run) {
    Agreement agreement;
    if (order == nullptr) agreement.refuse("the place for the order is %s", "a null pointer");
    std::unique_ptr<tidesort_order> made(new (std::nothrow) tidesort_order);
    tidesort::SortResult result = make_order(run, {fields, field_count, count, cuts}, agreement,
                                             made ? &made->route : nullptr);
    if (result.failed()) return result;
    made->maker = context->orders;
    made->number = ++*context->orders;
    *order = made.release();
    return result;
  });
}

size_t tidesort_order_count(const tidesort_order* order) {
  return order != nullptr ? order->route.out_count() : 0;
}

tidesort_status tidesort_order_apply(tidesort_context* context, const tidesort_order* order,
                                     const void* items, size_t count, void* out, size_t out_count,
                                     size_t item_bytes) {
  return move_by_order(context, order, Move::apply,
                       two_arrays(items, count, out, out_count, item_bytes));
}

tidesort_status tidesort_order_undo(tidesort_context* context, const tidesort_order* order,
                                    const void* items, size_t count, void* out, size_t out_count,
                                    size_t item_bytes) {
  return move_by_order(context, order, Move::undo,
                       two_arrays(items, count, out, out_count, item_bytes));
}

tidesort_status tidesort_move_strips(tidesort_context* context, const tidesort_order* order,
                                     int undo, const tidesort::Strip* strips, size_t strip_count,
                                     size_t count, size_t out_count) {
  return move_by_order(context, order, undo != 0 ? Move::undo : Move::apply,
                       {std::span(strips, strip_count), count, out_count});
}

tidesort_status tidesort_sort_strips(tidesort_context* context, const tidesort_field* fields,
                                     size_t field_count, size_t key_count,
                                     const tidesort::Strip* strips, size_t strip_count,
                                     size_t count, size_t out_count) {
  return tidesort::run_in(context, [&](tidesort::Context& run) {
    const Strips arrays(std::span(strips, strip_count), count, out_count);
    Agreement agreement;
    if (key_count != count) agreement.refuse("there are %zu keys for %zu items", key_count, count);
    check_arrays(arrays, agreement);
    agreement.expect("%s", ", ");
    return sort_by_order(run, {fields, field_count, count, nullptr}, arrays, agreement);
  });
}

void tidesort_order_destroy(tidesort_order* order) { delete order; }
}
