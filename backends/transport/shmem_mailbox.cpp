#include "transport/shmem_mailbox.hpp"

#include <sched.h>
#include <shmem.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <exception>
#include <stdexcept>

#include "transport/bundle.hpp"

namespace tidesort {
namespace {

// A rank has at most three neighbours in a tree, and two children in each of the two trees that
// others can enter without it. Each of them has one fragment on its way.
constexpr std::size_t kMostFragments = 8;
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
    : fragments(&meter),
      headers(&meter),
      meter_(meter),
      ring_(static_cast<Ring*>(shmem_calloc(1, sizeof(Ring)))) {
  if (ring_ == nullptr) throw std::runtime_error("the symmetric heap has no room for a mailbox");
  fragments.reserve(kMostFragments);
  meter_.add(sizeof(Ring));
  shmem_barrier_all();
}

Mailbox::~Mailbox() {
  if (std::uncaught_exceptions() == 0) shmem_free(ring_);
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
  const Ring::Envelope& envelope = slot.envelope;
  if (envelope.channel == Channel::acks) {
    ++acks;
  } else if (envelope.channel == Channel::tree) {
    Fragment& fragment = fragments.emplace_back();
    fragment.sender = envelope.sender;
    fragment.bytes = envelope.bytes;
    std::copy_n(body, envelope.bytes, fragment.body.data());
  } else {
    for (std::size_t index = 0; index < envelope.bytes / sizeof(Piece); ++index) {
      headers.push_back({envelope.channel, read_header(body, index)});
    }
  }
  // The fetching form completes before it returns, so the slot is free at once.
  shmem_ulong_atomic_fetch_add(&ring_->counter, ~0UL, shmem_my_pe());
}

}  // namespace tidesort
