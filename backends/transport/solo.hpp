// A world of one rank, for sorting without MPI.
#pragma once

#include <stdexcept>

#include "transport/transport.hpp"

namespace tidesort {

class SoloTransport final : public Transport {
 public:
  SoloTransport() : Transport(0, 1) {}

  [[nodiscard]] double now() const override { return steady_seconds(); }
  void send(int /*peer*/, std::span<const std::byte> /*message*/) override { refuse(); }
  void receive(int /*peer*/, std::span<std::byte> /*message*/) override { refuse(); }
  void exchange(const Exchange& exchange) override {
    if (!exchange.pieces.empty() || exchange.expected != 0) refuse();
  }

 private:
  [[noreturn]] static void refuse() { throw std::logic_error("a lone rank has no peers"); }
};

}  // namespace tidesort
