// The transport over OpenSHMEM 1.4. It makes no MPI call.
#pragma once

#include <string>

#include "transport/shmem_mailbox.hpp"
#include "transport/transport.hpp"

namespace tidesort {

std::string host_name();

// It spans all ranks. Construction and destruction are collective.
class ShmemTransport final : public Transport {
 public:
  ShmemTransport();

  [[nodiscard]] double now() const override;
  void send(int peer, std::span<const std::byte> message) override;
  void receive(int peer, std::span<std::byte> message) override;
  void exchange(const Exchange& exchange) override;
  [[nodiscard]] const tidesort_allocator* symmetric_heap() const override { return &heap_; }

 private:
  void send_header(const Exchange& exchange, Piece piece);
  void fetch(const Exchange& exchange, std::span<const Piece> pieces);

  Mailbox mailbox_;
  tidesort_allocator heap_;
};

}  // namespace tidesort
