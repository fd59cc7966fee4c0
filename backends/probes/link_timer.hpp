// Times the link between two nodes. Other work can only slow a transfer, so the best trial counts.
#pragma once

#include <cstdint>
#include <limits>

#include "probes/context.hpp"
#include "world/machine.hpp"

namespace tidesort::probes {

// What a sender found.
struct Reading {
  double rate = 0;     // In bytes per second.
  double latency = 0;  // Half of the shortest round trip, in seconds.
};

// A sender stops at the first of these limits that it reaches.
struct Effort {
  int trials;
  double seconds;
  double rate = std::numeric_limits<double>::infinity();
};

class LinkTimer {
 public:
  // Simulated ranks share one computer's memory.
  static constexpr std::size_t kMessageBytes = std::size_t{kSimulated ? 256 : 1024} << 10;

  explicit LinkTimer(ProbeContext& context);

  // Both ranks call it. They take turns to send, and each gets the reading of what it sent.
  Reading measure(int peer, const Effort& effort);

 private:
  Reading send_to(int peer, const Effort& effort);
  void receive_from(int peer);
  double round_trip(int peer, std::uint64_t messages);
  void stream(int peer, std::uint64_t messages, bool sends);

  ProbeContext& context_;
  Network& network_;
  Bytes buffer_;
};

}  // namespace tidesort::probes
