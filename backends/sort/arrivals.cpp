#include "sort/arrivals.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

namespace tidesort {

Received describe_pieces(const Buckets& buckets, Items items, std::span<const std::size_t> pieces,
                         const Kept& kept) {
  if (pieces.size() < 2 || buckets.count() == 1) return {};
  Extent held;
  for (std::size_t piece = 0; piece + 1 < pieces.size(); ++piece) {
    held.add(buckets.of(kept.find(items, pieces[piece])));
    held.add(buckets.of(kept.find(items, pieces[piece + 1] - 1)));
  }
  const std::size_t runs = (held.high + 1 - held.low) * (pieces.size() - 1);
  return {pieces, held.low, held.high + 1, items.count / runs, kept};
}

Arrivals::Arrivals(const Buckets& buckets, Items items, const Received& received, std::size_t first)
    : buckets_(buckets),
      bucket_(first),
      stride_(std::bit_floor(received.run / 4 + 1)),
      kept_(received.kept) {
  const auto add = [&](std::size_t begin, std::size_t end) {
    if (begin == end) return;
    const Items whole{kept_.find(items, begin), end - begin, items.size};
    const std::size_t before = first_failing(
        0, whole.count, [&](std::size_t at) { return buckets.of(whole[at]) < first; });
    pieces_[count_++] = {whole.slice(before, whole.count), 0, end};
    skipped_ += before;
  };
  const std::span starts = received.pieces;
  for (std::size_t piece = 0; piece + 1 < starts.size(); ++piece) {
    const std::size_t cut = std::clamp(kept_.jump(), starts[piece], starts[piece + 1]);
    add(starts[piece], cut);
    add(cut, starts[piece + 1]);
  }
}

std::size_t Arrivals::next_bucket() {
  ++bucket_;
  std::size_t length = 0;
  for (auto& [items, run, end] : std::span(pieces_).first(count_)) {
    length += run = buckets_.count_before(bucket_, items, stride_);
  }
  return length;
}

// The processor does not follow this many streams by itself, so each piece's next run is
// prefetched.
void Arrivals::take(std::byte* to) {
  for (auto& [items, run, end] : std::span(pieces_).first(count_)) {
    const std::size_t bytes = run * items.size;
    std::memcpy(to, items.data, bytes);
    to += bytes;
    items = items.slice(run, items.count);
    const std::size_t ahead =
        std::min({bytes + bytes / 4, items.bytes(), tuning::kPrefetchRunBytes});
    for (std::size_t at = 0; at < ahead; at += tuning::kCacheLine) {
      __builtin_prefetch(items.data + at, 0, 2);
    }
  }
}

void Arrivals::vacate(std::size_t end, std::byte* scratch) {
  for (; vacated_ < count_; ++vacated_) {
    Items& items = pieces_[vacated_].items;
    const std::size_t position = pieces_[vacated_].end - items.count;
    if (position >= end) return;
    if (items.count == 0 || kept_.holds(position)) continue;
    std::byte* to = scratch + kept_.place_in_scratch(position) * items.size;
    std::memcpy(to, items.data, items.bytes());
    items.data = to;
  }
}

}  // namespace tidesort
