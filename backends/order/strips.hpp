// The caller's two arrays in a move, and the copies of a slice of every item out of one and into
// the other. A strip is some bytes of each item that lie together, at a fixed stride from item to
// item. A contiguous array is one strip, and a table whose columns lie apart has one for each
// column.
//
//   an item   | strip 0           | strip 1 | strip 2     |
//             | slice 0   | slice 1   | slice 2   | 3     |
#pragma once

#include <array>
#include <cstddef>
#include <span>

#include "order/order.hpp"

namespace tidesort {

// Python has a copy of this struct.
struct Strip {
  const std::byte* from;
  std::ptrdiff_t from_stride;
  std::byte* to;  // Null if the output keeps its own bytes there.
  std::ptrdiff_t to_stride;
  std::size_t bytes;
};

// The same slice of every item, side by side.
struct SliceBuffer {
  std::byte* data;
  Stretch bytes;        // Where the slice lies in an item.
  const Index* places;  // Item i is at places[i], or at i if this is null.
  std::size_t count;
};

class Strips {
 public:
  // Two contiguous arrays, which may overlap in any way.
  Strips(Items in, std::byte* out, std::size_t out_count);
  // Unless these are two contiguous arrays, a byte of the output may share its memory only with the
  // same byte of some item of the input. They must outlive this object.
  Strips(std::span<const Strip> strips, std::size_t count, std::size_t out_count);

  [[nodiscard]] bool contiguous() const { return given_.empty(); }
  // Their addresses are those of the first strip.
  [[nodiscard]] Items in() const { return in_; }
  [[nodiscard]] std::byte* out() const { return out_; }
  [[nodiscard]] std::size_t out_count() const { return out_count_; }

  // Stores one slice in the output, and loads a later one from the input, in one pass over the
  // items, since both mostly lie in the same cache lines. Either may have no items.
  void store_and_load(Context& context, const SliceBuffer& stored, const SliceBuffer& loaded) const;
  // Completes the output, once all slices are stored.
  void finish(Context& context) const;

 private:
  [[nodiscard]] std::size_t skew() const;

  Items in_;
  std::byte* out_;
  std::size_t out_count_;
  std::span<const Strip> given_;
};

}  // namespace tidesort
