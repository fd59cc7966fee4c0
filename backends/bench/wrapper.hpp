// A transport that passes every call on to another. The driver's checks and faults derive from it,
// so the sort knows nothing of them, and a library caller pays nothing.
#pragma once

#include "transport/transport.hpp"

namespace tidesort::bench {

class TransportWrapper : public Transport {
 public:
  explicit TransportWrapper(Transport& inner)
      : Transport(inner.rank(), inner.size()), inner_(inner) {
    host = inner.host;
    network = inner.network;
    wave_pieces = inner.wave_pieces;
  }

  [[nodiscard]] double now() const override { return inner_.now(); }
  void send(int peer, std::span<const std::byte> message) override {
    counted([&] { inner_.send(peer, message); });
  }
  void receive(int peer, std::span<std::byte> message) override {
    counted([&] { inner_.receive(peer, message); });
  }
  void reserve(const ExchangeLimits& limits) override { inner_.reserve(limits); }
  void exchange(const Exchange& exchange) override {
    counted([&] { inner_.exchange(exchange); });
  }
  [[nodiscard]] const tidesort_allocator* symmetric_heap() const override {
    return inner_.symmetric_heap();
  }
  [[nodiscard]] std::byte* symmetric_buffer() const override { return inner_.symmetric_buffer(); }

 private:
  // The sort reads this transport's counts, but it is the inner one that counts the messages.
  template <class Body>
  void counted(Body body) {
    inner_.stats = stats;
    body();
    stats = inner_.stats;
  }

  Transport& inner_;
};

}  // namespace tidesort::bench
