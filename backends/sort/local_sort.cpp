#include "sort/local_sort.hpp"

#include "sort/thread_pool.hpp"

namespace tidesort {
namespace {

// Threads that fault on the same new page would each zero a copy of it. So each thread first
// touches a separate range of pages.
void touch_pages(ThreadPool& pool, std::byte* block, std::size_t bytes) {
  constexpr std::size_t kPage = 4096;
  Chunks(pool, bytes, 1).each([&](auto, std::size_t begin, std::size_t end) {
    for (std::size_t at = begin; at < end; at += kPage) block[at] = std::byte{0};
  });
}

}  // namespace

std::size_t scratch_bytes(std::size_t count, std::size_t item_bytes, const Key& key) {
  return key.is_bare(item_bytes) ? count * item_bytes : record_scratch_bytes(count, item_bytes);
}

void local_sort(Context& context, Items items, const Key& key, std::byte* scratch) {
  if (items.count == 0) return;
  if (context.pool.threads() > 1) {
    touch_pages(context.pool, scratch, scratch_bytes(items.count, items.size, key));
  }
  if (key.is_bare(items.size)) {
    context.work(Work::vector_sort, sort_units(items.count),
                 [&] { sort_bare_keys(context, items, key, scratch); });
  } else {
    sort_records(context, items, key, scratch);
  }
}

}  // namespace tidesort
