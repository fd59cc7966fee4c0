#include "order/strips.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>

namespace tidesort {
namespace {

// The strips that a slice has bytes of.
struct SliceStrips {
  SliceStrips(std::span<const Strip> all, Stretch slice) : strips(all) {
    while (!strips.empty() && start + strips.front().bytes <= slice.begin) {
      start += strips.front().bytes;
      strips = strips.subspan(1);
    }
  }

  std::span<const Strip> strips;  // The first is the slice's, and the last is the item's.
  std::size_t start = 0;          // Of the first, in an item.
};

// Copies `size` bytes of each of these items, between the caller's array and a buffer.
template <bool kStore, class Byte, class Size>
void copy_bytes(Byte* array, std::ptrdiff_t stride, SliceBuffer buffer, Size size, Stretch items) {
  const std::size_t width = buffer.bytes.length();
  const auto in_array = [=](std::size_t at) {
    return array + static_cast<std::ptrdiff_t>(at) * stride;
  };
  const auto in_buffer = [=](std::size_t at) {
    return buffer.data + (buffer.places != nullptr ? buffer.places[at] : at) * width;
  };
  for (std::size_t at = items.begin; at < items.end; ++at) {
    const std::size_t ahead = std::min(at + tuning::kPermuteAhead, buffer.count - 1);
    __builtin_prefetch(in_array(ahead), kStore ? 1 : 0);
    __builtin_prefetch(in_buffer(ahead), kStore ? 0 : 1);
    if constexpr (kStore) {
      std::memcpy(in_array(at), in_buffer(at), size);
    } else {
      std::memcpy(in_buffer(at), in_array(at), size);
    }
  }
}

template <bool kStore>
void copy_slice(SliceStrips from_first, const SliceBuffer& buffer, Stretch items) {
  items = items.within({0, buffer.count});
  std::size_t start = from_first.start;
  for (const Strip& strip : from_first.strips) {
    if (items.length() == 0 || start >= buffer.bytes.end) return;
    const Stretch shared = buffer.bytes.within({start, start + strip.bytes});
    const std::size_t skipped = shared.begin - start;
    SliceBuffer part = buffer;
    part.data += shared.begin - buffer.bytes.begin;
    with_size(shared.length(), [&](auto size) {
      if constexpr (!kStore) {
        copy_bytes<false>(strip.from + skipped, strip.from_stride, part, size, items);
      } else if (strip.to != nullptr) {
        copy_bytes<true>(strip.to + skipped, strip.to_stride, part, size, items);
      }
    });
    start += strip.bytes;
  }
}

}  // namespace

Strips::Strips(Items in, std::byte* out, std::size_t out_count)
    : in_(in), out_(out), out_count_(out_count) {}

Strips::Strips(std::span<const Strip> strips, std::size_t count, std::size_t out_count)
    : Strips({nullptr, count, 0}, nullptr, out_count) {
  if (strips.empty()) return;
  for (const Strip& strip : strips) in_.size += strip.bytes;
  in_.data = strips.front().from;
  const auto written = std::ranges::find_if(strips, &Strip::to);
  if (written != strips.end()) out_ = written->to;
  const auto size = static_cast<std::ptrdiff_t>(in_.size);
  if (strips.size() > 1 || strips[0].from_stride != size || strips[0].to_stride != size) {
    given_ = strips;
  }
}

// Where the output starts inside an item of the input, if contiguous arrays overlap. A slice must
// not be stored over one that is unread, so items are then stored rotated by that much.
std::size_t Strips::skew() const {
  const auto in = reinterpret_cast<std::uintptr_t>(in_.data);
  const auto out = reinterpret_cast<std::uintptr_t>(out_);
  const std::size_t size = in_.size;
  if (!contiguous() || in >= out + out_count_ * size || out >= in + in_.bytes()) return 0;
  return (out % size + size - in % size) % size;
}

void Strips::store_and_load(Context& context, const SliceBuffer& stored,
                            const SliceBuffer& loaded) const {
  const auto size = static_cast<std::ptrdiff_t>(in_.size);
  const std::size_t head = skew();
  const std::array halves{Strip{in_.data, size, head > 0 ? out_ + size - head : out_, size, head},
                          Strip{in_.data + head, size, out_, size, in_.size - head}};
  const std::span<const Strip> all = contiguous() ? halves : given_;
  const SliceStrips to_store(all, stored.bytes);
  const SliceStrips to_load(all, loaded.bytes);
  const std::size_t bytes =
      stored.count * stored.bytes.length() + loaded.count * loaded.bytes.length();
  context.work(Work::copy, bytes, [&] {
    const Chunks chunks(context.pool, std::max(stored.count, loaded.count), in_.size);
    chunks.each([&](auto, std::size_t begin, std::size_t end) {
      for (std::size_t first = begin; first < end; first += tuning::kSliceTurnItems) {
        const Stretch items{first, std::min(end, first + tuning::kSliceTurnItems)};
        copy_slice<true>(to_store, stored, items);
        copy_slice<false>(to_load, loaded, items);
      }
    });
  });
}

void Strips::finish(Context& context) const {
  const std::size_t head = skew();
  const std::size_t size = in_.size;
  if (head == 0) return;
  context.work(Work::copy, out_count_ * size, [&] {
    Chunks(context.pool, out_count_, size).each([&](auto, std::size_t begin, std::size_t end) {
      for (std::byte* item = out_ + begin * size; item != out_ + end * size; item += size) {
        std::rotate(item, item + size - head, item + size);
      }
    });
  });
}

}  // namespace tidesort
