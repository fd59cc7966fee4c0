// Short messages over OpenSHMEM's one-sided calls, in memory that does not grow with the ranks.
//
// Each rank has a ring of slots in the symmetric heap. A sender draws a ticket from the receiver
// with one atomic add, puts its message into the ticket's slot, and then sets the slot's stamp to
// mark it full. The receiver empties slots in ticket order, so one sender's messages stay in order.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "transport/transport.hpp"

namespace tidesort {

class Mailbox {
 public:
  static constexpr std::size_t kMessageBytes = 8192;

  static constexpr std::uint32_t kSlots = 32;  // A power of two, since the 32-bit tickets wrap.

  // Up to kMessageBytes of a message on `Channel::tree`.
  struct Fragment {
    int sender;
    std::size_t bytes;
    std::array<std::byte, kMessageBytes> body;
  };

  struct Header {
    Channel channel;
    Piece piece;
  };

  // Collective over all ranks, as is the destructor.
  explicit Mailbox(Meter& meter);
  Mailbox(const Mailbox&) = delete;
  Mailbox& operator=(const Mailbox&) = delete;
  ~Mailbox();

  // While it waits for space in the peer's ring, this rank empties its own ring, so two senders
  // cannot block each other.
  void post(int peer, Channel channel, std::span<const std::byte> body);
  // Moves the messages that have arrived out of the ring, at most kSlots. Does not wait.
  void collect();
  // Waits for one more message, and moves it out of the ring.
  void await();

  // What has left the ring, in order of arrival. The tables do not grow beyond what is reserved,
  // since the sort bounds the messages that can be on their way to a rank.
  Table<Fragment> fragments;
  Table<Header> headers;
  std::size_t acks = 0;

 private:
  struct Ring;
  void take_next();

  Meter& meter_;
  Ring* ring_;
  std::uint32_t next_ticket_ = 0;
};

}  // namespace tidesort
