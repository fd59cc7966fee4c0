// The transport over MPI's point-to-point calls.
#pragma once

#include <mpi.h>

#include "transport/transport.hpp"

namespace tidesort {

// No other message may be in flight on `comm` during a sort.
class MpiTransport final : public Transport {
 public:
  explicit MpiTransport(MPI_Comm comm);

  [[nodiscard]] MPI_Comm comm() const { return comm_; }
  [[nodiscard]] double now() const override { return MPI_Wtime(); }
  void send(int peer, std::span<const std::byte> message) override;
  void receive(int peer, std::span<std::byte> message) override;
  void reserve(const ExchangeLimits& limits) override;
  void exchange(const Exchange& exchange) override;

 private:
  class Run;

  MPI_Comm comm_;
  std::size_t bundled_ = 0;
  Table<std::byte> inbox_{&meter};   // For one message.
  Table<std::byte> outbox_{&meter};  // For up to kWindow messages.
};

}  // namespace tidesort
