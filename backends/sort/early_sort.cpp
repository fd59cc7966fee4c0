#include "sort/early_sort.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <numeric>
#include <optional>

#include "sort/bucket_sort.hpp"
#include "sort/inner_buckets.hpp"

namespace tidesort {
namespace {

// A bucket that lends its room, and the one that it is an inner bucket of, if any.
struct Lender {
  const Buckets& buckets;
  std::size_t bucket;
  const Lender* outer;
};

// Some items of a block, by their positions in it.
class Selection {
 public:
  explicit Selection(Items block) : block_(block), count_(block.count) {
    std::iota(positions_.begin(), positions_.end(), 0);
  }

  // Calls body(position, bucket) for each. An item costs far more alone than in a whole block.
  template <class Body>
  void each(const Buckets& buckets, Body body) const {
    const std::span positions(positions_.data(), count_);
    if (count_ < tuning::kFewestBlockItems) {
      for (const auto at : positions) body(at, buckets.of(block_[at]));
      return;
    }
    std::array<Bucket, tuning::kBlockItems> found;
    buckets.classify(block_, found.data());
    for (const auto at : positions) body(at, found[at]);
  }

  void keep(const Buckets& buckets, std::size_t bucket) {
    std::size_t kept = 0;
    each(buckets, [&](auto at, std::size_t found) {
      positions_[kept] = at;
      kept += found == bucket ? 1 : 0;
    });
    count_ = kept;
  }

 private:
  Items block_;
  std::size_t count_;
  std::array<std::uint16_t, tuning::kBlockItems> positions_;
};

// Scatters those of the source's items that belong to the lender, as `scatter_items` does.
void refill(const Lender& lender, Items source, const Buckets& inner, Word* cursors,
            std::byte* to) {
  with_size(source.size, [&](auto size) {
    for (std::size_t begin = 0; begin < source.count; begin += tuning::kBlockItems) {
      const Items block = source.slice(begin, std::min(begin + tuning::kBlockItems, source.count));
      Selection selection(block);
      for (const Lender* next = &lender; next != nullptr; next = next->outer) {
        if (next->buckets.count() > 1) selection.keep(next->buckets, next->bucket);
      }
      selection.each(inner, [&](std::size_t at, std::size_t bucket) {
        std::memcpy(to + cursors[bucket]++ * size, block[at], size);
      });
    }
  });
}

class EarlySort {
 public:
  EarlySort(CacheSorter& sorter, Items source, std::span<std::byte> spare)
      : sorter_(sorter), source_(source), spare_(spare) {}

  // The longest of the chosen buckets for which `spare` is too short.
  [[nodiscard]] std::optional<std::size_t> find_lender(const Scattered& scattered,
                                                       const BucketSet& chosen) const {
    std::optional<std::size_t> lender;
    for (std::size_t bucket = 0; bucket < scattered.buckets.count(); ++bucket) {
      if (!chosen[bucket]) continue;
      const Items items = items_of(scattered, bucket);
      if (lender && items.count <= items_of(scattered, *lender).count) continue;
      if (lacks_room(sorter_, items, spare_.size())) lender = bucket;
    }
    return lender;
  }

  // `spare` is written only once the source has been read for the last time.
  // NOLINTNEXTLINE(misc-no-recursion)
  void sort_with_lender(const Scattered& scattered, const BucketSet& chosen, const Lender& lender) {
    const Items items = items_of(scattered, lender.bucket);
    std::byte* const room = address_of(scattered, lender.bucket);
    Buckets buckets(sorter_.key());
    InnerCursors cursors;
    std::array<std::size_t, tuning::kMostInnerBuckets + 1> starts;
    *std::ranges::copy(fit_inner_buckets(sorter_, items, room, buckets, cursors), starts.begin())
         .out = items.count;
    for (std::size_t bucket = 0; bucket < scattered.buckets.count(); ++bucket) {
      if (chosen[bucket] && bucket != lender.bucket) sort(scattered, bucket, {room, items.bytes()});
    }
    refill(lender, source_, buckets, cursors.data(), room);
    const Scattered inner{buckets, room, starts};
    const BucketSet all = ~BucketSet();
    if (const std::optional next = find_lender(inner, all)) {
      return sort_with_lender(inner, all, {buckets, *next, &lender});
    }
    for (std::size_t bucket = 0; bucket < buckets.count(); ++bucket) sort(inner, bucket, spare_);
  }

  void sort(const Scattered& scattered, std::size_t bucket, std::span<std::byte> spare) {
    sort_bucket_in_place(sorter_, address_of(scattered, bucket), items_of(scattered, bucket).count,
                         source_.size, spare);
  }

  [[nodiscard]] Items items_of(const Scattered& scattered, std::size_t bucket) const {
    return {address_of(scattered, bucket), scattered.starts[bucket + 1] - scattered.starts[bucket],
            source_.size};
  }

 private:
  [[nodiscard]] std::byte* address_of(const Scattered& scattered, std::size_t bucket) const {
    return scattered.data + scattered.starts[bucket] * source_.size;
  }

  CacheSorter& sorter_;
  Items source_;
  std::span<std::byte> spare_;
};

}  // namespace

void sort_early(Context& context, CacheSorter& sorter, const Scattered& scattered,
                const BucketSet& chosen, Items source, std::span<std::byte> spare) {
  EarlySort early(sorter, source, spare);
  if (const std::optional lender = early.find_lender(scattered, chosen)) {
    Items all{nullptr, 0, source.size};
    for (std::size_t bucket = 0; bucket < scattered.buckets.count(); ++bucket) {
      if (chosen[bucket]) all.count += early.items_of(scattered, bucket).count;
    }
    return work_on_buckets(context, sorter.key(), all, chosen.count(), [&] {
      early.sort_with_lender(scattered, chosen, {scattered.buckets, *lender, nullptr});
    });
  }
  for (std::size_t bucket = 0; bucket < scattered.buckets.count(); ++bucket) {
    if (!chosen[bucket]) continue;
    work_on_buckets(context, sorter.key(), early.items_of(scattered, bucket), 1,
                    [&] { early.sort(scattered, bucket, spare); });
  }
}

}  // namespace tidesort
