// Blocks that go between the ranks of a pair, by send, put or get.
#pragma once

#include <string>
#include <vector>

#include "probes/context.hpp"

namespace tidesort::probes {

inline std::vector<std::string> operations(ProbeContext& context) {
  return context.measurable({"send", "put", "get"});
}

// The starting rank sends or puts `blocks` blocks, or gets them. Each has buffers of its own.
class Transfer {
 public:
  Transfer(ProbeContext& context, const Pairing& pairing, const std::string& operation,
           std::size_t bytes, std::size_t blocks)
      : context_(context),
        network_(*context.network),
        pairing_(pairing),
        sends_(operation == "send"),
        gets_(operation == "get"),
        bytes_(bytes),
        out_(pairing.active() ? bytes * blocks : 0),
        in_(out_.size()) {
    context.prepare(out_.size());
    context.fill(gets_ ? exposed() : out_, context.rank());
  }

  void start(std::size_t block) {
    const Remote there{pairing_.partner, block * bytes_};
    if (!involved()) return;
    if (sends_ && pairing_.starts) {
      network_.start_send(block_of(out_, block), there.rank);
    } else if (sends_) {
      network_.start_receive(block_of(in_, block), there.rank);
    } else if (gets_) {
      network_.get(block_of(in_, block), there);
    } else {
      network_.put(block_of(out_, block), there);
    }
  }

  void complete() {
    if (!involved()) return;
    sends_ ? network_.complete_messages() : network_.complete(pairing_.partner);
  }

  // Tells the sender that all its messages have arrived, as completing a put does.
  void acknowledge() {
    if (!involved() || !sends_) return;
    pairing_.starts ? network_.receive({}, pairing_.partner) : network_.send({}, pairing_.partner);
  }

  // Transfers one block and waits until it has arrived. A sender cannot see that, so messages are
  // timed as a ping-pong. Each side sends what it last received, since a block that never changed
  // would stay in both caches.
  void whole(std::size_t block) {
    if (!sends_ || !involved()) {
      start(block);
      return complete();
    }
    const std::span<std::byte> message = block_of(pairing_.starts ? out_ : in_, block);
    if (pairing_.starts) network_.send(message, pairing_.partner);
    network_.receive(message, pairing_.partner);
    if (!pairing_.starts) network_.send(message, pairing_.partner);
  }
  [[nodiscard]] int trips() const { return sends_ ? 2 : 1; }

  // Call it after every block has gone at least once.
  void check() {
    if (!pairing_.active() || pairing_.starts != gets_) return;
    context_.expect(sends_ || gets_ ? in_ : exposed(), pairing_.partner);
  }

 private:
  [[nodiscard]] bool involved() const { return pairing_.active() && (sends_ || pairing_.starts); }
  std::span<std::byte> exposed() { return network_.window().first(out_.size()); }
  [[nodiscard]] std::span<std::byte> block_of(std::span<std::byte> all, std::size_t block) const {
    return all.subspan(block * bytes_, bytes_);
  }

  ProbeContext& context_;
  Network& network_;
  const Pairing& pairing_;
  bool sends_, gets_;
  std::size_t bytes_;
  Bytes out_, in_;
};

}  // namespace tidesort::probes
