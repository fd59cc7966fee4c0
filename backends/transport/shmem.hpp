// The transport over OpenSHMEM 1.4. It makes no MPI call.
#pragma once

#include <memory>
#include <string>

#include "transport/bundle.hpp"
#include "transport/shmem_mailbox.hpp"
#include "transport/transport.hpp"

namespace tidesort {

std::string host_name();

// As shmem_align, which is collective. On a full heap Cray's library ends the job and returns no
// null pointer, so a block past the size that the environment gives the heap is refused here.
void* symmetric_block(std::size_t alignment, std::size_t bytes);

// It spans all ranks. Construction and destruction are collective.
class ShmemTransport final : public Transport {
 public:
  ShmemTransport();

  [[nodiscard]] double now() const override;
  void send(int peer, std::span<const std::byte> message) override;
  void receive(int peer, std::span<std::byte> message) override;
  void reserve(const ExchangeLimits& limits) override;
  void exchange(const Exchange& exchange) override;
  [[nodiscard]] const tidesort_allocator* symmetric_heap() const override { return &heap_; }
  [[nodiscard]] std::byte* symmetric_buffer() const override { return buffer_.get(); }

 private:
  struct Release {
    void operator()(void* block) const;
  };

  void send_headers(const Exchange& exchange, const Bundle& bundle);
  std::size_t take_bundles(Channel channel, std::span<Piece> batch);
  void fetch(const Exchange& exchange, std::span<const Piece> pieces);

  Mailbox mailbox_;
  tidesort_allocator heap_;
  // It is allocated once, since that is collective. Its pages cost nothing until they are used.
  std::unique_ptr<std::byte, Release> buffer_;
  std::size_t bundled_ = 0;
};

}  // namespace tidesort
