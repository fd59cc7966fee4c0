// Sorting unsigned integers. Long arrays are first distributed into buckets that fit in the cache.
#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstddef>
#include <utility>

#include "sort/bucket_sort.hpp"
#include "sort/context.hpp"
#include "sort/scramble.hpp"
#include "sort/thread_pool.hpp"
#include "tuning.hpp"

namespace tidesort {

// Sorts each bucket, given where each ends. Buckets differ in size, so threads take a few at a
// time.
template <class Unsigned>
void sort_buckets(Context& context, std::span<Unsigned> words, std::span<const std::size_t> ends,
                  std::size_t threads) {
  const auto bucket = [&](std::size_t index) {
    const std::size_t begin = index > 0 ? ends[index - 1] : 0;
    return words.subspan(begin, ends[index] - begin);
  };
  std::size_t longest = 0;
  for (std::size_t index = 0; index < ends.size(); ++index) {
    longest = std::max(longest, bucket(index).size());
  }
  Table<BucketSorter> sorters(context.meter());
  sorters.reserve(threads);
  while (sorters.size() < threads) sorters.emplace_back(longest, context.meter());
  const std::size_t few = ends.size() / (threads * tuning::kTurnsPerThread) + 1;
  std::atomic<std::size_t> taken = 0;
  context.pool.run(threads, [&](std::size_t thread) {
    for (std::size_t first = 0; (first = taken.fetch_add(few)) < ends.size();) {
      const std::size_t last = std::min(first + few, ends.size());
      for (std::size_t index = first; index < last; ++index) sorters[thread](bucket(index));
    }
  });
}

// Distributes the words into `buckets` ordered buckets, and sorts each.
template <class Unsigned, class Source, class Classify>
void distribute_and_sort(Context& context, std::span<Unsigned> out, Source source,
                         std::size_t buckets, Classify bucket_of) {
  const Chunks chunks(context.pool, out.size(), sizeof(Unsigned));
  Table<std::size_t> cursors(chunks.size() * buckets, context.meter());
  chunks.each([&](std::size_t chunk, std::size_t begin, std::size_t end) {
    std::size_t* counts = &cursors[chunk * buckets];
    const auto classify = bucket_of;  // Local copies cannot be aliased, so they stay in registers.
    const auto word_at = source;
    for (std::size_t index = begin; index < end; ++index) ++counts[classify(word_at(index))];
  });
  std::size_t start = 0;
  for (std::size_t bucket = 0; bucket < buckets; ++bucket) {
    for (std::size_t chunk = 0; chunk < chunks.size(); ++chunk) {
      start += std::exchange(cursors[chunk * buckets + bucket], start);
    }
  }
  chunks.each([&](std::size_t chunk, std::size_t begin, std::size_t end) {
    std::size_t* next = &cursors[chunk * buckets];
    Unsigned* words = out.data();
    const auto classify = bucket_of;
    const auto word_at = source;
    for (std::size_t index = begin; index < end; ++index) {
      const Unsigned word = word_at(index);
      Unsigned* slot = words + next[classify(word)]++;
      *slot = word;
      __builtin_prefetch(slot + 64 / sizeof word, 1);
    }
  });
  sort_buckets(context, out, std::span(cursors).last(buckets),
               std::min(chunks.size(), context.pool.threads()));
}

// Fills `out` with source(0), source(1)... in ascending order. `source` may be called from any
// thread and several times per index, and must not read `out`.
template <class Unsigned, class Source>
void sort_words(Context& context, std::span<Unsigned> out, Source source) {
  const std::size_t count = out.size();
  const std::size_t threads = context.pool.threads();
  if (count >= tuning::kDistributeFrom) {
    Table<Unsigned> sample(tuning::kBucketSamples, context.meter());
    for (std::size_t i = 0; i < sample.size(); ++i) sample[i] = source(scramble(i) % count);
    vector_sort(sample.data(), sample.size());

    // Use buckets of equal width over the sample's range, unless one would get too many words.
    const std::size_t buckets =
        std::min(std::bit_ceil(count / tuning::kBucketWords), tuning::kMostBuckets);
    const Word low = sample.front();
    const int shift = std::bit_width((sample.back() - low) / buckets);
    const auto by_width = [low, shift, buckets](Word word) {
      return std::min<Word>((std::max(word, low) - low) >> shift, buckets - 1);
    };
    const std::size_t too_many = sample.size() / std::min<std::size_t>(4 * threads, 64);
    bool skewed = false;
    for (std::size_t i = too_many; i < sample.size(); ++i) {
      skewed = skewed || by_width(sample[i - too_many]) == by_width(sample[i]);
    }
    if (!skewed) return distribute_and_sort(context, out, source, buckets, by_width);

    // The words are skewed. Threads still need buckets to work on, so use the sample's quantiles.
    if (threads > 1) {
      const std::size_t quantiles = std::bit_ceil(4 * threads);
      const auto by_quantile = [pivots = sample.data(), quantiles](Word word) {
        const std::size_t stride = tuning::kBucketSamples / quantiles;
        std::size_t quantile = 0;
        for (std::size_t half = quantiles / 2; half > 0; half /= 2) {
          quantile += half * static_cast<std::size_t>(word >= pivots[(quantile + half) * stride]);
        }
        return quantile;
      };
      return distribute_and_sort(context, out, source, quantiles, by_quantile);
    }
  }
  for (std::size_t index = 0; index < count; ++index) out[index] = source(index);
  vector_sort(out.data(), count);
}

}  // namespace tidesort
