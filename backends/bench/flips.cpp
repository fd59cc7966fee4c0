#include "bench/flips.hpp"

#include "sort/scramble.hpp"

namespace tidesort::bench {

using Where = Fault::Where;

bool FlippingTransport::is_due(const Fault& fault, std::uint64_t draw) {
  return fault.kind == Fault::Kind::flip &&
         static_cast<double>(draw >> 11) * 0x1p-53 < fault.chance;
}

FlippingTransport::FlippingTransport(Transport& inner, const Point& point, const Fault& fault,
                                     std::uint64_t draw)
    : TransportWrapper(inner),
      point_(point),
      where_(fault.where),
      draw_(draw),
      pending_(fault.rank == inner.rank()) {}

// A flip in memory comes in the input, in a piece that is about to leave, or in the output.
void FlippingTransport::before_sort(const SortArgs& args) {
  if (!pending_ || where_ != Where::memory || args.in.count == 0) return;
  if (args.out_count == 0 || below(3) == 0) flip(args.in.data, args.in.bytes());
}

void FlippingTransport::exchange(const Exchange& exchange) {
  if (!pending_ || !exchange.has_payload()) return TransportWrapper::exchange(exchange);
  if (where_ == Where::receive) {
    Piece chosen{};
    std::uint64_t arrived = 0;
    Exchange watched = exchange;
    watched.on_header = [&](const Piece& piece) {
      if (below(++arrived) == 0) chosen = piece;
      exchange.on_header(piece);
    };
    TransportWrapper::exchange(watched);
    if (arrived > 0) flip(exchange.to + chosen.target, chosen.length);
  } else if (exchange.pieces.empty() || (where_ == Where::memory && below(2) == 0)) {
    TransportWrapper::exchange(exchange);
  } else {
    const Piece& piece = exchange.pieces[below(exchange.pieces.size())];
    std::byte& flipped = flip(exchange.source_of(piece), piece.length);
    TransportWrapper::exchange(exchange);
    if (where_ == Where::send) flipped ^= std::byte{1};  // Only the receiver has the wrong bit.
  }
}

const char* FlippingTransport::after_sort(const World& world, const SortArgs& args) {
  if (pending_ && where_ == Where::memory && args.out_count > 0) {
    flip(args.out, args.output().bytes());
  }
  bool missed = pending_;
  fold_value(world.fold, missed, [](bool& lower, bool higher) { lower = lower || higher; });
  if (!missed) return nullptr;
  return where_ == Where::memory ? "that rank has no items"
         : where_ == Where::send ? "that rank sends no items to another"
                                 : "that rank receives no items from another";
}

std::uint64_t FlippingTransport::below(std::uint64_t bound) { return scramble(++draw_) % bound; }

// The bit is in the payload, or else is the key's lowest, so that a plain sort comes to its end.
std::byte& FlippingTransport::flip(const std::byte* items, std::size_t bytes) {
  const std::size_t size = point_.item_bytes;
  const std::size_t at = below(bytes / size) * size + (size > point_.key_bytes ? size - 1 : 0);
  pending_ = false;
  return const_cast<std::byte&>(items[at]) ^= std::byte{1};
}

}  // namespace tidesort::bench
