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
  void exchange(const Exchange& exchange) override;

 private:
  MPI_Comm comm_;
};

}  // namespace tidesort
