// The C functions for selection.
#include "select/select.hpp"

#include "api/context.hpp"
#include "order/fields.hpp"

extern "C" {

tidesort_status tidesort_select(tidesort_context* context, const void* items, size_t count,
                                size_t item_bytes, const tidesort_key* key, const uint64_t* places,
                                size_t place_count, void* out) {
  return tidesort::run_in(context, [&](tidesort::Context& run) {
    const tidesort::Items in{static_cast<const std::byte*>(items), count, item_bytes};
    const tidesort::Key order(key);
    tidesort::Agreement agreement;
    if (item_bytes < 1 || item_bytes > TIDESORT_MAX_ITEM_BYTES) {
      agreement.refuse("an item has %zu bytes; the range is 1 to 1048576", item_bytes);
    }
    agreement.check_array("items", items, count, item_bytes);
    agreement.expect("%zu-byte items, ", item_bytes);
    order.check(item_bytes, agreement);
    const auto read = [&](size_t begin, size_t word, std::span<tidesort::Word> words) {
      order.stream(in.slice(begin, begin + words.size()), word, words.data());
    };
    const tidesort::Source source{count, order.words(), read, items,
                                  static_cast<ptrdiff_t>(item_bytes)};
    return tidesort::select(run, {source, places, place_count, in, static_cast<std::byte*>(out)},
                            agreement);
  });
}

tidesort_status tidesort_select_indices(tidesort_context* context, const tidesort_field* fields,
                                        size_t field_count, size_t count,
                                        const tidesort_field* weights, double unit,
                                        const uint64_t* places, size_t place_count,
                                        uint64_t* indices) {
  return tidesort::run_in(context, [&](tidesort::Context& run) {
    tidesort::Agreement agreement;
    const tidesort::Fields keys(fields, field_count, count, agreement);
    const auto read = [&](size_t begin, size_t word, std::span<tidesort::Word> words) {
      keys.read(begin, word, words);
    };
    const tidesort::Weights filled(weights, unit, count, agreement);
    const tidesort_field top = agreement.refused() ? tidesort_field{} : fields[0];
    const tidesort::Source source{count, keys.words(), read, top.values, tidesort::stride_of(top),
                                  filled};
    return tidesort::select(
        run, {source, places, place_count, {}, reinterpret_cast<std::byte*>(indices)}, agreement);
  });
}
}
