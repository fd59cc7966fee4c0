#include "sort/deal.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "sort/scramble.hpp"

namespace tidesort {
namespace {

// Calls body(block, bucket of each item) for one block of items after another.
template <class Body>
void each_block(const Buckets& buckets, Items items, Body body) {
  std::array<Bucket, tuning::kBlockItems> found;
  for (std::size_t begin = 0; begin < items.count; begin += found.size()) {
    const Items block = items.slice(begin, std::min(begin + found.size(), items.count));
    buckets.classify(block, found.data());
    body(block, found.data());
  }
}

}  // namespace

void count_buckets(const Buckets& buckets, Items items, Word* counts) {
  std::fill_n(counts, buckets.count(), 0);
  each_block(buckets, items, [counts](Items block, const Bucket* found) {
    for (std::size_t at = 0; at < block.count; ++at) {
      __builtin_prefetch(block[at + 2 * tuning::kBlockItems]);
      ++counts[found[at]];
    }
  });
}

void deal_items(const Buckets& buckets, Items items, Word* cursors, std::byte* to) {
  with_size(items.size, [&](auto size) {
    each_block(buckets, items, [&](Items block, const Bucket* found) {
      Word* const next = cursors;  // Local copies cannot be aliased, so they stay in registers.
      std::byte* const first = to;
      for (std::size_t at = 0; at < block.count; ++at) {
        std::byte* slot = first + next[found[at]]++ * size;
        std::memcpy(slot, block.data + at * size, size);
        __builtin_prefetch(slot + size + 63, 1);
        __builtin_prefetch(block.data + (at + 2 * tuning::kBlockItems) * size);
      }
    });
  });
}

void sample_keys(const Key& key, Items items, std::span<Word> sample) {
  for (std::size_t at = 0; at < sample.size(); at += key.words()) {
    key.all_words(items[scramble(items.count + at) % items.count], &sample[at]);
  }
}

}  // namespace tidesort
