#include "sort/local_sort.hpp"

namespace tidesort {

std::size_t scratch_bytes(std::size_t count, std::size_t item_bytes, const Key& key) {
  return key.is_bare(item_bytes) ? count * item_bytes : record_scratch_bytes(count, item_bytes);
}

void local_sort(Context& context, Items items, const Key& key, std::byte* scratch) {
  if (items.count == 0) return;
  if (key.is_bare(items.size)) {
    context.work(Work::vector_sort, sort_units(items.count),
                 [&] { sort_bare_keys(context, items, key, scratch); });
  } else {
    sort_records(context, items, key, scratch);
  }
}

}  // namespace tidesort
