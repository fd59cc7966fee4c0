// How the tuned sort communicates: messages between two ranks, a sparse exchange, and a clock.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string_view>

#include "tidesort_types.h"
#include "transport/callback.hpp"
#include "transport/meter.hpp"
#include "tuning.hpp"

namespace tidesort {

// A piece is the contiguous data that one rank sends to another, and this struct is its header. The
// payload is `length` bytes, from offset `source` of the sender's buffer to offset `target` of the
// receiver's. `peer` is the receiver when sending, and the sender on arrival.
struct Piece {
  std::uint64_t source;
  std::uint64_t target;
  std::uint64_t length;
  std::int64_t peer;
  // A piece that passes through a forwarder also names its far end: the receiver and its offset on
  // the way to the forwarder, and the sender and its offset on the way from it.
  std::uint64_t far_offset = 0;
  std::int32_t far_peer = -1;
  std::int32_t following = 0;  // On the wire, the number of pieces after it in its bundle.

  [[nodiscard]] bool is_direct() const { return far_peer < 0; }
  // The same bytes, going the other way between the same two ranks.
  [[nodiscard]] Piece reversed() const {
    return {target, source, length, peer, far_offset, far_peer};
  }
  // At a forwarder: the hop to the far end, for the bytes that this piece brings.
  [[nodiscard]] Piece next_hop() const {
    return {target, far_offset, length, far_peer, source, static_cast<std::int32_t>(peer)};
  }
};
static_assert(sizeof(Piece) == tuning::kPieceHeaderBytes);

// Exchanges that may overlap in time use different channels. Two on one channel must have a
// collective call between them. A message of another type than `Piece` travels in a header too: its
// `header` and `of` convert it, and a transport reads only its `length` and its `peer`.
enum class Channel : std::uint8_t {
  tree,       // The bytes of `send` and `receive`.
  claims,     // A `Slice` of an owner's output, for the directory; or an order's `Boundary`.
  queries,    // A `Slice` of a sender's items, for the directory.
  replies,    // The directory's `Reply`.
  team,       // A piece and its payload, for a forwarder.
  items,      // A piece and its payload, for its receiver.
  handovers,  // As `team` and `items`, but without payloads: undoing an order retraces
  requests,   // the pieces' way first, and then sends the items back along it.
  acks        // Empty.
};

struct Exchange {
  Channel channel;
  std::span<const Piece> pieces;  // None is empty, or longer than kLongestMessage.
  std::uint64_t expected;         // The total length of the pieces that this rank is to receive.
  Callback<Piece> on_header;      // The payload may arrive after this call.
  // Only `Channel::team` and `Channel::items` have payloads. On other channels the header is the
  // whole message. `from` must be the scratch block, which a one-sided transport reads remotely.
  const std::byte* from = nullptr;
  std::byte* to = nullptr;
  const std::byte* forwarded = nullptr;  // Takes the place of `from` for a forwarder's pieces.
  // MPI sends a payload of up to this length with its headers. Both ends must give the same.
  std::size_t packed_bytes = tuning::kPackedBytes;
  // Whether the payloads that a rank has for itself stay in `from`. No transport sees those.
  bool keeps_own = false;

  [[nodiscard]] bool has_payload() const {
    return channel == Channel::team || channel == Channel::items;
  }
  [[nodiscard]] const std::byte* source_of(const Piece& piece) const {
    return (channel == Channel::items && !piece.is_direct() ? forwarded : from) + piece.source;
  }
};

// Bounds on the exchanges of one sort, from which a transport sizes its buffers.
struct ExchangeLimits {
  std::size_t bundled = 0;          // The pieces in a bundle. It is the same on all ranks.
  std::uint64_t payload_bytes = 0;  // The payload of a bundle, from any rank.
  std::uint64_t sent_bytes = 0;     // The headers and payloads that this rank sends in an exchange.
  std::size_t waiting = 0;          // The pieces that can be on their way to this rank at once.
  std::size_t packed_bytes = tuning::kPackedBytes;  // The most that any exchange gives.
};

// Nodes of one size: node n has the `width` ranks from n * width - shift on. So the first node and
// the last may be smaller. A width of 1 stands for any other placement.
struct NodeGrid {
  int width = 1;
  int shift = 0;

  [[nodiscard]] int node_of(int rank) const { return (rank + shift) / width; }
  [[nodiscard]] int first_rank(int node) const { return node * width - shift; }
};

// The clock of transports whose library has none.
inline double steady_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

class Transport {
 public:
  Transport(int rank, int size) : rank_(rank), size_(size) {}
  Transport(const Transport&) = delete;
  Transport& operator=(const Transport&) = delete;
  virtual ~Transport() = default;

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] virtual double now() const = 0;

  // Messages between two ranks arrive in order. Either call may wait for the other.
  virtual void send(int peer, std::span<const std::byte> message) = 0;
  virtual void receive(int peer, std::span<std::byte> message) = 0;

  // Local. Replaces the buffers that exchanges use. No other call allocates.
  virtual void reserve(const ExchangeLimits& /*limits*/) {}

  // Sends pieces to other ranks, at most kWindow bundles at a time, and receives the expected
  // length from whichever ranks send it. Only ranks with something to send or receive need to call
  // it.
  virtual void exchange(const Exchange& exchange) = 0;

  // The allocator that scratch must come from, or null if any memory will do. If there is one, all
  // ranks must allocate the same size.
  [[nodiscard]] virtual const tidesort_allocator* symmetric_heap() const { return nullptr; }
  // The kMostForwardedBytes that a forwarder must use as its buffer, or null if any will do.
  [[nodiscard]] virtual std::byte* symmetric_buffer() const { return nullptr; }

  void count_sent(std::uint64_t bytes, bool items = false) {
    ++stats.messages;
    stats.data_messages += items ? 1 : 0;
    stats.bytes_sent += bytes;
  }
  void count_received(bool items = false) {
    ++stats.messages_received;
    stats.data_messages_received += items ? 1 : 0;
  }
  void set_host(std::string_view name) { host = std::hash<std::string_view>{}(name); }

  std::uint64_t host = 0;  // Equal on the ranks of one node.
  NodeGrid grid;           // As the last survey found it.
  tidesort_network network{sizeof(tidesort_network), 0, 0, TIDESORT_COMBINE_AUTO};
  std::uint64_t wave_pieces = tuning::kWavePieces;  // Tests lower it, to have waves on few ranks.
  tidesort_stats stats{};
  tidesort_network_stats network_stats{};
  Meter meter;

 private:
  int rank_;
  int size_;
};

}  // namespace tidesort
