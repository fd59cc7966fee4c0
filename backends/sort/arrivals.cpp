#include "sort/arrivals.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

namespace tidesort {

Received describe_pieces(const Buckets& buckets, Items items, std::span<const std::size_t> pieces) {
  if (pieces.size() < 2 || buckets.count() == 1) return {};
  Extent held;
  for (std::size_t piece = 0; piece + 1 < pieces.size(); ++piece) {
    held.add(buckets.of(items[pieces[piece]]));
    held.add(buckets.of(items[pieces[piece + 1] - 1]));
  }
  const std::size_t runs = (held.high + 1 - held.low) * (pieces.size() - 1);
  return {pieces, held.low, held.high + 1, items.count / runs};
}

Arrivals::Arrivals(const Buckets& buckets, Items items, const Received& received, std::size_t first)
    : buckets_(buckets),
      bucket_(first),
      stride_(std::bit_floor(received.run / 4 + 1)),
      count_(received.pieces.size() - 1) {
  const std::span starts = received.pieces;
  const auto is_before = [&](std::size_t at) { return buckets.of(items[at]) < first; };
  for (std::size_t piece = 0; piece < count_; ++piece) {
    const std::size_t begin = first_failing(starts[piece], starts[piece + 1], is_before);
    pieces_[piece] = {items.slice(begin, starts[piece + 1]), 0};
    skipped_ += begin - starts[piece];
  }
}

std::size_t Arrivals::next_bucket() {
  ++bucket_;
  std::size_t length = 0;
  for (auto& [items, run] : std::span(pieces_).first(count_)) {
    length += run = buckets_.count_before(bucket_, items, stride_);
  }
  return length;
}

// The processor does not follow this many streams by itself, so each piece's next run is
// prefetched.
void Arrivals::take(std::byte* to) {
  for (auto& [items, run] : std::span(pieces_).first(count_)) {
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

std::byte* Arrivals::vacate(const std::byte* end, std::byte* top) {
  for (; vacated_ < count_ && pieces_[vacated_].items.data < end; ++vacated_) {
    Items& items = pieces_[vacated_].items;
    top -= items.bytes();
    std::memcpy(top, items.data, items.bytes());
    items.data = top;
  }
  return top;
}

}  // namespace tidesort
