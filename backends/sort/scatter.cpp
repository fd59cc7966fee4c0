#include "sort/scatter.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "sort/scramble.hpp"

namespace tidesort {
namespace {

// Asks for the lines of a slot, but for the one that it shares with the slot before.
inline void prefetch_slot(std::byte* slot, std::size_t size) {
  const std::size_t bytes = std::min(size, tuning::kPrefetchSlotBytes);
  for (std::size_t at = 0; at < bytes; at += tuning::kCacheLine) {
    __builtin_prefetch(slot + bytes - 1 - at, 1);
  }
}

// Calls body(item, bucket) for each item in turn. All that the loops need is passed by value, so
// that it cannot be aliased and stays in registers.
template <class Size, class Body>
void each_with_bucket(const Buckets& buckets, Items items, Size size, Body body) {
  const auto visit = [size, body](const std::byte* item, std::size_t bucket) {
    __builtin_prefetch(item + tuning::kPrefetchItems * size);
    body(item, bucket);
  };
  if (buckets.is_plain() && !buckets.prefers_blocks()) {
    return buckets.with_plain([=](auto bucket_of) {
      const std::byte* end = items[items.count];
      for (const std::byte* item = items.data; item != end; item += size)
        visit(item, bucket_of(item));
    });
  }
  std::array<Bucket, tuning::kBlockItems> found;
  for (std::size_t begin = 0; begin < items.count; begin += found.size()) {
    const std::size_t count = std::min(found.size(), items.count - begin);
    const std::byte* block = items[begin];
    buckets.classify({block, count, size}, found.data());
    for (std::size_t at = 0; at < count; ++at) visit(block + at * size, found[at]);
  }
}

}  // namespace

void count_buckets(const Buckets& buckets, Items items, Word* counts) {
  std::fill_n(counts, buckets.count(), 0);
  each_with_bucket(buckets, items, items.size,
                   [counts](auto, std::size_t bucket) { ++counts[bucket]; });
}

void scatter_items(const Buckets& buckets, Items items, Word* cursors, std::byte* to) {
  with_size(items.size, [&](auto size) {
    each_with_bucket(buckets, items, size,
                     [cursors, to, size](const std::byte* item, std::size_t bucket) {
                       std::byte* slot = to + cursors[bucket]++ * size;
                       std::memcpy(slot, item, size);
                       prefetch_slot(slot + size, size);
                     });
  });
}

void sample_keys(const Key& key, Items items, std::span<Word> sample, std::uint64_t seed) {
  for (std::size_t at = 0; at < sample.size(); at += key.words()) {
    key.all_words(items[scramble(seed + items.count + at) % items.count], &sample[at]);
  }
}

}  // namespace tidesort
