#include <cstring>

#include "baseline/baseline.hpp"

namespace tidesort::baseline {
namespace {

template <class Size, class Less>
// NOLINTNEXTLINE(misc-no-recursion)
void sort_halves(std::byte* data, std::size_t count, std::byte* buffer, Size size, Less less) {
  if (count < 2) return;
  std::byte* const middle = data + count / 2 * size;
  std::byte* const end = data + count * size;
  sort_halves(data, count / 2, buffer, size, less);
  sort_halves(middle, count - count / 2, buffer, size, less);
  std::memcpy(buffer, data, middle - data);
  const std::byte* left = buffer;
  const std::byte* const left_end = buffer + (middle - data);
  const std::byte* right = middle;
  for (; left != left_end && right != end; data += size) {
    const std::byte*& next = less(right, left) ? right : left;
    std::memcpy(data, next, size);
    next += size;
  }
  std::memcpy(data, left, left_end - left);
}

}  // namespace

void comparison_sort(Context& context, std::byte* data, Items items, const Key& key,
                     std::byte* buffer) {
  context.work(Work::comparison, sort_units(items.count), [&] {
    with_size(items.size, [&](auto size) {
      sort_halves(data, items.count, buffer, size,
                  [&key](const std::byte* a, const std::byte* b) { return key.compare(a, b) < 0; });
    });
  });
}

}  // namespace tidesort::baseline
