#include "transport/shmem_mailbox.hpp"

#include <sched.h>
#include <shmem.h>

#include <array>
#include <atomic>
#include <stdexcept>

namespace tidesort {
namespace {

// A power of two, so that slots follow each other when the 32-bit tickets wrap.
constexpr std::uint32_t kSlots = 64;
constexpr unsigned long kOneTicket = 1UL << 32;

unsigned long stamp_of(std::uint32_t ticket) { return ticket + 1UL; }

// The first ticket whose message is still unread.
std::uint32_t oldest(unsigned long counter) {
  return static_cast<std::uint32_t>(counter >> 32) - static_cast<std::uint32_t>(counter);
}

}  // namespace

struct Mailbox::Ring {
  struct Envelope {
    int sender;
    Channel channel;
    std::size_t bytes;
  };

  struct Slot {
    unsigned long stamp;
    Envelope envelope;
    std::array<std::byte, Mailbox::kMessageBytes> body;
  };

  unsigned long counter;  // The high half counts the tickets drawn, the low half those unread.
  std::array<Slot, kSlots> slots;
};

Mailbox::Mailbox(Meter& meter)
    : inbox(&meter), meter_(meter), ring_(static_cast<Ring*>(shmem_calloc(1, sizeof(Ring)))) {
  if (ring_ == nullptr) throw std::runtime_error("the symmetric heap has no room for a mailbox");
  meter_.add(sizeof(Ring));
  shmem_barrier_all();
}

Mailbox::~Mailbox() {
  shmem_free(ring_);
  meter_.remove(sizeof(Ring));
}

void Mailbox::post(int peer, Channel channel, std::span<const std::byte> body) {
  unsigned long counter = shmem_ulong_atomic_fetch_add(&ring_->counter, kOneTicket + 1, peer);
  const auto ticket = static_cast<std::uint32_t>(counter >> 32);
  while (ticket - oldest(counter) >= kSlots) {
    collect();
    sched_yield();
    counter = shmem_ulong_atomic_fetch(&ring_->counter, peer);
  }
  Ring::Slot& slot = ring_->slots[ticket % kSlots];
  const Ring::Envelope envelope{shmem_my_pe(), channel, body.size()};
  shmem_putmem(&slot.envelope, &envelope, sizeof envelope, peer);
  if (!body.empty()) shmem_putmem(slot.body.data(), body.data(), body.size(), peer);
  shmem_fence();
  shmem_ulong_atomic_set(&slot.stamp, stamp_of(ticket), peer);
  // A put may not complete until the sender next calls the library, which can be after a whole
  // local sort.
  shmem_quiet();
}

void Mailbox::collect() {
  for (std::uint32_t taken = 0; taken < kSlots; ++taken) {
    unsigned long* stamp = &ring_->slots[next_ticket_ % kSlots].stamp;
    if (shmem_ulong_test(stamp, SHMEM_CMP_EQ, stamp_of(next_ticket_)) == 0) return;
    take_next();
  }
}

void Mailbox::await() {
  shmem_ulong_wait_until(&ring_->slots[next_ticket_ % kSlots].stamp, SHMEM_CMP_EQ,
                         stamp_of(next_ticket_));
  take_next();
}

void Mailbox::take_next() {
  std::atomic_thread_fence(std::memory_order_acquire);
  const Ring::Slot& slot = ring_->slots[next_ticket_++ % kSlots];
  const std::byte* body = slot.body.data();
  inbox.push_back({slot.envelope.sender, slot.envelope.channel,
                   Table<std::byte>(body, body + slot.envelope.bytes, &meter_)});
  // The fetching form completes before it returns, so the slot is free at once.
  shmem_ulong_atomic_fetch_add(&ring_->counter, ~0UL, shmem_my_pe());
}

}  // namespace tidesort
