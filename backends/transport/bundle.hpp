// A bundle is a run of pieces for one receiver that travel together. Their headers are one message,
// and their payloads are either packed into that message, or are one contiguous block at both ends.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "transport/transport.hpp"

namespace tidesort {

struct Bundle {
  std::span<const Piece> pieces;
  std::uint64_t length;  // Of all its pieces.
  bool packed;

  [[nodiscard]] int peer() const { return static_cast<int>(pieces.front().peer); }
  [[nodiscard]] std::size_t header_bytes() const { return pieces.size_bytes(); }
  [[nodiscard]] std::size_t message_bytes() const { return header_bytes() + (packed ? length : 0); }

  void write_headers(int sender, std::byte* message) const {
    for (std::size_t index = 0; index < pieces.size(); ++index) {
      Piece piece = pieces[index];
      piece.peer = sender;
      piece.following = static_cast<std::int32_t>(pieces.size() - 1 - index);
      std::memcpy(message + index * sizeof piece, &piece, sizeof piece);
    }
  }
};

inline Piece read_header(const std::byte* message, std::size_t index) {
  Piece piece{};
  std::memcpy(&piece, message + index * sizeof piece, sizeof piece);
  return piece;
}

inline bool is_packed(const Exchange& exchange, std::uint64_t length) {
  return exchange.has_payload() && length <= exchange.packed_bytes;
}

inline bool adjoins(const Exchange& exchange, const Piece& piece, const Piece& next) {
  return exchange.source_of(piece) + piece.length == exchange.source_of(next) &&
         piece.target + piece.length == next.target;
}

// The longest bundle of at most `most` pieces that starts at the exchange's piece `first`.
inline Bundle bundle_at(const Exchange& exchange, std::size_t first, std::size_t most) {
  const std::span<const Piece> rest = exchange.pieces.subspan(first);
  std::uint64_t length = rest[0].length;
  bool contiguous = true;
  std::size_t count = 1;
  for (; count < most && count < rest.size() && rest[count].peer == rest[0].peer; ++count) {
    const std::uint64_t longer = length + rest[count].length;
    if (exchange.has_payload()) {
      contiguous = contiguous && adjoins(exchange, rest[count - 1], rest[count]);
      if (longer > (contiguous ? tuning::kLongestMessage : tuning::kPackedBytes)) break;
    }
    length = longer;
  }
  return {rest.first(count), length, is_packed(exchange, length)};
}

}  // namespace tidesort
