#include "sort/partition.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include "sort/bare_sort.hpp"
#include "sort/scatter.hpp"
#include "sort/scramble.hpp"

namespace tidesort {
namespace {

// The most buckets that ranks with `items` items each may use.
std::size_t bucket_limit(std::uint64_t items) {
  if (items < tuning::kPartitionFrom) return 1;
  return std::min<std::uint64_t>(items / tuning::kFewestBucketItems, tuning::kMostBuckets);
}

// How many buckets `total` items need, if each bucket is then to be sorted in the cache.
std::size_t buckets_to_sort(std::uint64_t total) {
  return std::max(std::min<std::uint64_t>(total / tuning::kBucketItems, tuning::kManyBuckets),
                  total / tuning::kLongBucketItems);
}

// How many serve every level, down to single ranks.
std::size_t buckets_to_last(std::size_t ranks, std::uint64_t total) {
  return std::max(tuning::kBucketsPerPart * ranks, buckets_to_sort(total));
}

// Whether there can be that many, and the pieces of this level would still be worth collecting.
bool buckets_can_last(const Level& level) {
  const std::size_t ranks = level.ranks.size();
  const std::uint64_t longest = level.end.total / ranks / (2 * tuning::kFewestRunItems);
  return !level.last && buckets_to_last(ranks, level.end.total) <=
                            std::min<std::uint64_t>(longest, tuning::kMostBuckets);
}

std::size_t buckets_for(const Level& level) {
  if (buckets_can_last(level)) return buckets_to_last(level.ranks.size(), level.end.total);
  const std::size_t to_split = level.parts() > 1 ? tuning::kBucketsPerPart * level.parts() : 1;
  const std::size_t to_sort = level.last ? buckets_to_sort(level.end.total) : 1;
  return std::min(std::max(to_split, to_sort), bucket_limit(level.end.total / level.ranks.size()));
}

// Stratified sampling, as for the splitters. Writes the keys that this rank holds, and zeros for
// the others.
void sample_my_keys(const Key& key, Items items, const Cut& end, std::span<Word> sample,
                    std::uint64_t seed) {
  std::fill(sample.begin(), sample.end(), 0);
  const std::size_t strata = sample.size() / key.words();
  const auto edge = [&](std::size_t stratum) {
    return end.total / strata * stratum + std::min<std::uint64_t>(stratum, end.total % strata);
  };
  std::size_t stratum =
      first_failing(0, strata, [&](auto at) { return edge(at + 1) <= end.lower; });
  for (; stratum < strata && edge(stratum) < end.lower + end.mine; ++stratum) {
    const std::uint64_t pick =
        edge(stratum) + scramble(seed + stratum) % (edge(stratum + 1) - edge(stratum));
    if (pick < end.lower || pick >= end.lower + end.mine) continue;
    key.all_words(items[pick - end.lower], &sample[stratum * key.words()]);
  }
}

// Threads that fault on the same new page would each zero a copy of it. So each thread first
// touches a separate range of pages.
void touch_pages(ThreadPool& pool, std::byte* block, std::size_t bytes) {
  constexpr std::size_t kPage = 4096;
  Chunks(pool, bytes, 1).each([&](auto, std::size_t begin, std::size_t end) {
    for (std::size_t at = begin; at < end; at += kPage) block[at] = std::byte{0};
  });
}

}  // namespace

Partition::Partition(Context& context, const SortArgs& args, std::byte* scratch, std::uint64_t most)
    : context_(context),
      args_(args),
      scratch_(scratch),
      most_(most),
      buckets_(args.key),
      starts_(context.meter()),
      sorters_(context.meter()) {}

void Partition::reserve(std::uint64_t total) {
  context_.pool.start(std::max(args_.in.count, args_.out_count) * args_.in.size);
  const std::size_t wanted = buckets_to_last(context_.transport.size(), total);
  starts_.resize(std::min(wanted, bucket_limit(most_)) + 1);
  const std::size_t threads = args_.key.thread_safe() ? context_.pool.threads() : 1;
  const std::size_t capacity = std::min<std::uint64_t>(most_, tuning::kCacheSortItems);
  sorters_.reserve(threads);
  while (sorters_.size() < threads) sorters_.emplace_back(args_.key, capacity, context_.meter());
}

// The sample takes at most the first half of a sorter's tables, and is empty for a single bucket.
std::span<Word> Partition::sample_space(std::size_t buckets) {
  const std::size_t words = args_.key.words();
  const std::size_t keys = std::min({std::max(buckets, 4 * tuning::kQuantiles),
                                     tuning::kBucketSamples, sorters_[0].capacity() / words});
  return sorters_[0].tables().first(buckets > 1 ? keys * words : 0);
}

// `prepare` is timed with the count, since a rank's first local work must be long enough to give
// its pace.
template <class Prepare>
void Partition::scatter_with(Items items, Prepare prepare) {
  const bool whole = sorting_is_faster(items);
  context_.work(Work::merge, items.count * tuning::kPartitionPercentOfMerge / 100, [&] {
    prepare();
    whole ? sort_whole(items) : count_with_threads(items);
  });
  context_.work(Work::copy, items.bytes(), [&] {
    if (!whole) scatter_with_threads(items);
  });
}

// Bytes are counted faster than they are scattered. Other bare keys gain only if they fit in the
// cache, no threads would share their buckets, and no exchange will mix them with others again.
bool Partition::sorting_is_faster(Items items) const {
  const bool lone = context_.transport.size() == 1 && sorters_.size() == 1;
  return args_.key.is_bare(items.size) &&
         (items.size == 1 || (lone && items.bytes() <= tuning::kVectorSortBytes));
}

// Sorted items are in the order of any buckets.
void Partition::sort_whole(Items items) {
  sort_bare_keys(args_.key, items, scratch_, sorters_[0].words());
  const Items sorted{scratch_, items.count, items.size};
  for (std::size_t bucket = 0, start = 0; bucket <= buckets_.count(); ++bucket) {
    const auto is_before = [&](std::size_t at) { return buckets_.of(sorted[at]) < bucket; };
    if (start < items.count && is_before(start))
      start = first_failing(start, items.count, is_before);
    starts_[bucket] = start;
  }
}

void Partition::scatter(const Level& level, Items items, std::span<const std::size_t> pieces) {
  source_ = items;
  first_sample_ = !lasting_;
  if (level.last && level.ranks.size() == 1) return scatter_alone(items);
  if (lasting_) {
    const Received received = describe_pieces(buckets_, items, pieces);
    if (!received.worth_collecting()) return scatter_with(items, [] {});
    return context_.work(Work::copy, items.bytes(), [&] { collect(items, received); });
  }
  sample_and_scatter(level, 0);
}

bool Partition::scatter_again_if_misled(const Level& level, std::span<const std::uint64_t> totals,
                                        std::size_t stride) {
  if (!std::exchange(first_sample_, false)) return false;
  if (!buckets_.misled_by_sample(totals, stride, level.end.total)) return false;
  sample_and_scatter(level,
                     level.tree(context_.transport).allreduce(hash_keys(source_), std::plus<>{}));
  return true;
}

// The seed of a second sample. Keys can be laid out against any fixed seed, and one from the
// machine would not repeat. Keys that mislead this sample too are left to `fit_inner_buckets`.
std::uint64_t Partition::hash_keys(Items items) {
  std::uint64_t sum = 0;
  context_.work(Work::merge, items.count, [&] {
    std::array<Word, tuning::kBlockItems> words;
    for (std::size_t begin = 0; begin < items.count; begin += words.size()) {
      const Items block = items.slice(begin, std::min(begin + words.size(), items.count));
      for (std::size_t index = 0; index < args_.key.words(); ++index) {
        args_.key.read(block, index, words.data());
        for (const Word word : std::span(words).first(block.count)) sum += scramble(word);
      }
    }
  });
  return sum;
}

void Partition::sample_and_scatter(const Level& level, std::uint64_t seed) {
  const std::size_t buckets = buckets_for(level);
  const std::span sample = sample_space(buckets);
  if (!sample.empty()) {
    sample_my_keys(args_.key, source_, level.end, sample, seed);
    level.tree(context_.transport)
        .allreduce(sample, sorters_[0].tables().subspan(sample.size()), std::bit_or<>{});
  }
  fit_and_scatter(buckets, sample, source_);
  lasting_ = buckets_can_last(level) && 2 * buckets_.count() > buckets;
}

void Partition::scatter_alone(Items items) {
  const bool fits = items.count <= sorters_[0].capacity();
  const std::size_t buckets =
      fits ? 1 : std::min(buckets_to_sort(items.count), bucket_limit(items.count));
  const std::span sample = sample_space(buckets);
  sample_keys(args_.key, items, sample);
  fit_and_scatter(buckets, sample, items);
  if (sample.empty() || sorted_alone()) return;
  const std::span<const std::size_t> starts(starts_.data(), buckets_.count());
  if (!buckets_.misled_by_sample(starts, 1, items.count)) return;
  sample_keys(args_.key, items, sample, hash_keys(items));
  fit_and_scatter(buckets, sample, items);
}

void Partition::fit_and_scatter(std::size_t buckets, std::span<const Word> sample, Items items) {
  if (sample.empty()) {
    buckets_.make_one();
    starts_[0] = 0;
    starts_[1] = items.count;
    return context_.work(Work::copy, items.bytes(),
                         [&] { copy_items(context_.pool, items, scratch_); });
  }
  const std::span spare = sorters_[0].tables().last(sample.size() / args_.key.words());
  scatter_with(items, [&] { buckets_.fit(buckets, sample, spare, sorters_[0].words()); });
}

void Partition::collect(Items items, const Received& received) {
  const std::span starts(starts_);
  std::fill_n(starts.begin(), received.first, 0);
  std::ranges::fill(starts.subspan(received.end), items.count);
  const std::size_t most = args_.key.thread_safe() ? received.buckets() : 1;
  const Chunks chunks(context_.pool, received.buckets(), items.bytes() / received.buckets(), most);
  chunks.each([&](auto, std::size_t begin, std::size_t end) {
    Arrivals arrivals(buckets_, items, received, received.first + begin);
    std::size_t done = arrivals.skipped();
    for (std::size_t& start : starts.subspan(received.first + begin, end - begin)) {
      start = done;
      done += arrivals.next_bucket();
      arrivals.take(scratch_ + start * items.size);
    }
  });
}

// Each thread has one chunk of the items, and keeps that chunk's cursors in its sorter's tables.
void Partition::count_with_threads(Items items) {
  static_assert(tuning::kMostBuckets <= 2 * tuning::kCacheSortItems);
  const Chunks chunks(context_.pool, items.count, items.size, sorters_.size());
  chunks.each([&](std::size_t chunk, std::size_t begin, std::size_t end) {
    count_buckets(buckets_, items.slice(begin, end), sorters_[chunk].tables().data());
  });
  Word start = 0;
  for (std::size_t bucket = 0; bucket < buckets_.count(); ++bucket) {
    starts_[bucket] = start;
    for (std::size_t chunk = 0; chunk < chunks.size(); ++chunk) {
      start += std::exchange(sorters_[chunk].tables()[bucket], start);
    }
  }
  starts_[buckets_.count()] = start;
}

void Partition::scatter_with_threads(Items items) {
  if (context_.pool.threads() > 1 && touched_ < items.bytes()) {
    touch_pages(context_.pool, scratch_, touched_ = items.bytes());
  }
  Chunks(context_.pool, items.count, items.size, sorters_.size())
      .each([&](std::size_t chunk, std::size_t begin, std::size_t end) {
        scatter_items(buckets_, items.slice(begin, end), sorters_[chunk].tables().data(), scratch_);
      });
}

void Partition::sort_early(const BucketSet& chosen) {
  tidesort::sort_early(context_, sorters_[0], {buckets_, scratch_, starts_}, chosen, source_,
                       {args_.out, args_.output().bytes()});
}

}  // namespace tidesort
