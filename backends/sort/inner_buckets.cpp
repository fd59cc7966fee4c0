#include "sort/inner_buckets.hpp"

#include <algorithm>
#include <utility>

#include "sort/scatter.hpp"

namespace tidesort {
namespace {

static_assert(tuning::kMostInnerBuckets <= tuning::kBucketSamples);

// Regular sampling, which no order of the keys can mislead. A round sorts chunks of the items in
// the cache, and keeps evenly spaced items of each for the next, until one chunk is left. Each
// round moves a key's quantile by less than two steps in a chunk's length, which is half a percent.
void sample_regularly(CacheSorter& sorter, Items items, std::byte* room, std::span<Word> sample) {
  constexpr std::size_t kStep = tuning::kRegularSampleStep;
  const auto address = [room, size = items.size](std::size_t at) { return room + at * size; };
  while (items.count > sorter.capacity()) {
    std::size_t kept = 0;
    for (std::size_t begin = 0; begin < items.count; begin += sorter.capacity()) {
      const std::size_t end = std::min(begin + sorter.capacity(), items.count);
      sorter.sort(items.slice(begin, end), address(begin));
      for (std::size_t at = begin + kStep / 2; at < end; at += kStep) {
        std::swap_ranges(address(at), address(at + 1), address(kept++));
      }
    }
    items = {room, kept, items.size};
  }
  sorter.sort(items, room);
  const std::size_t words = sorter.key().words();
  const std::size_t keys = sample.size() / words;
  for (std::size_t at = 0; at < keys; ++at) {
    sorter.key().all_words(address((2 * at + 1) * items.count / (2 * keys)), &sample[at * words]);
  }
}

}  // namespace

// A random sample costs almost nothing, so it is tried first.
std::span<Word> fit_inner_buckets(CacheSorter& sorter, Items items, std::byte* room,
                                  Buckets& buckets, InnerCursors& cursors) {
  const Key& key = sorter.key();
  const std::size_t keys = std::min(cursors.size(), sorter.capacity() / key.words());
  const std::span sample = sorter.tables().first(keys * key.words());
  const auto fit_and_count = [&] {
    buckets.fit(std::clamp(items.count / tuning::kBucketItems, tuning::kQuantiles, cursors.size()),
                sample, sorter.tables().last(keys), sorter.words());
    const std::span starts = std::span(cursors).first(buckets.count());
    count_buckets(buckets, items, starts.data());
    Word start = 0;
    for (Word& cursor : starts) start += std::exchange(cursor, start);
    return starts;
  };
  sample_keys(key, items, sample);
  const std::span starts = fit_and_count();
  if (!buckets.misled_by_sample<Word>(starts, 1, items.count)) return starts;
  sample_regularly(sorter, items, room, sample);
  return fit_and_count();
}

}  // namespace tidesort
