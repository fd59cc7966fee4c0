// The pieces that an exchange brought, read one bucket at a time. A piece is a run of buckets
// in order, so a search finds where each ends. Reading the pieces in the order of their senders
// keeps the sort stable.
#pragma once

#include <array>
#include <cstddef>
#include <span>

#include "sort/buckets.hpp"
#include "sort/kept.hpp"
#include "tuning.hpp"

namespace tidesort {

// What arrived: the starts of the pieces, and the range of buckets that they hold.
struct Received {
  std::span<const std::size_t> pieces;
  std::size_t first, end;
  std::size_t run;  // The mean number of items per piece and bucket.
  Kept kept;

  [[nodiscard]] std::size_t buckets() const { return end - first; }
  // If not, scattering the items is faster.
  [[nodiscard]] bool worth_collecting() const { return run >= tuning::kFewestRunItems; }
};

// `pieces` has the position in `items` of each piece, and then the end. It may be empty.
Received describe_pieces(const Buckets& buckets, Items items, std::span<const std::size_t> pieces,
                         const Kept& kept = {});

class Arrivals {
 public:
  // Reading begins at bucket `first`.
  Arrivals(const Buckets& buckets, Items items, const Received& received, std::size_t first);

  // The items of the buckets before `first`.
  [[nodiscard]] std::size_t skipped() const { return skipped_; }

  // Finds the next bucket in every piece, and returns its length.
  std::size_t next_bucket();
  // Copies that bucket. Each call of `next_bucket` must be followed by one of this.
  void take(std::byte* to);

  // Frees the array up to position `end`. What is unread of the pieces there moves to scratch.
  void vacate(std::size_t end, std::byte* scratch);

 private:
  struct Unread {
    Items items;
    std::size_t run;  // How many of them are in the current bucket.
    std::size_t end;  // The position in the array after the last.
  };

  const Buckets& buckets_;
  std::size_t bucket_;
  std::size_t stride_;
  Kept kept_;
  std::size_t count_ = 0;
  std::size_t skipped_ = 0;
  std::size_t vacated_ = 0;                             // The pieces that have left the array.
  std::array<Unread, tuning::kMostPieces + 1> pieces_;  // One may be cut in two, at Kept::jump.
};

}  // namespace tidesort
