#include "transport/shmem.hpp"

#include <shmem.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "tuning.hpp"

namespace tidesort {
namespace {

// Scratch is then at the same offset of the block on every rank.
void* allocate(std::size_t bytes, void* /*arg*/) { return shmem_align(64, bytes); }
void release(void* block, std::size_t /*bytes*/, void* /*arg*/) { shmem_free(block); }

}  // namespace

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

ShmemTransport::ShmemTransport()
    : Transport(shmem_my_pe(), shmem_n_pes()), mailbox_(meter), heap_{allocate, release, nullptr} {
  set_host(host_name());
}

double ShmemTransport::now() const { return steady_seconds(); }

void ShmemTransport::send(int peer, std::span<const std::byte> message) {
  count_sent(message.size());
  while (!message.empty()) {
    const auto fragment = message.first(std::min(message.size(), Mailbox::kLetterBytes));
    mailbox_.post(peer, Channel::tree, fragment);
    message = message.subspan(fragment.size());
  }
}

void ShmemTransport::receive(int peer, std::span<std::byte> message) {
  count_received();
  auto& letters = mailbox_.letters;
  while (!message.empty()) {
    const auto letter = std::find_if(letters.begin(), letters.end(), [&](const auto& each) {
      return each.sender == peer && each.channel == Channel::tree;
    });
    if (letter == letters.end()) {
      mailbox_.await();
      continue;
    }
    std::copy(letter->body.begin(), letter->body.end(), message.begin());
    message = message.subspan(letter->body.size());
    letters.erase(letter);
  }
}

// The sender announces a parcel; the receiver gets its cargo from the sender's scratch, and
// returns a receipt, which frees the sender's window and, in the end, its scratch.
void ShmemTransport::exchange(const Exchange& exchange) {
  auto& letters = mailbox_.letters;
  std::size_t posted = 0;
  std::size_t receipts = 0;
  std::uint64_t heard = 0;
  while (receipts < exchange.parcels.size() || heard < exchange.expected) {
    while (posted < std::min(exchange.parcels.size(), receipts + tuning::kWindow)) {
      announce(exchange, exchange.parcels[posted++]);
    }
    // Letters left in the ring hold their senders back, however many there are.
    if (letters.size() < tuning::kWindow) mailbox_.collect();
    std::array<Parcel, tuning::kWindow> batch{};
    std::size_t batched = 0;
    const std::size_t waiting = letters.size();
    for (auto letter = letters.begin(); letter != letters.end() && batched < batch.size();) {
      if (letter->channel == Channel::receipts) {
        ++receipts;
      } else if (letter->channel == exchange.channel) {
        std::memcpy(&batch[batched], letter->body.data(), tuning::kPieceHeaderBytes);
        heard += batch[batched++].length;
      } else {
        ++letter;
        continue;
      }
      count_received();
      letter = letters.erase(letter);
    }
    if (letters.size() == waiting) mailbox_.await();
    fetch(exchange, std::span(batch).first(batched));
  }
}

void ShmemTransport::announce(const Exchange& exchange, Parcel parcel) {
  const auto peer = static_cast<int>(std::exchange(parcel.peer, rank()));
  mailbox_.post(peer, exchange.channel, std::as_bytes(std::span(&parcel, 1)));
  count_sent(tuning::kPieceHeaderBytes);
  if (exchange.has_cargo()) count_sent(parcel.length, true);
}

void ShmemTransport::fetch(const Exchange& exchange, std::span<const Parcel> parcels) {
  if (exchange.has_cargo() && !parcels.empty()) {
    for (const Parcel& parcel : parcels) {
      shmem_getmem_nbi(exchange.to + parcel.target, exchange.from + parcel.source, parcel.length,
                       static_cast<int>(parcel.peer));
      count_received(true);
    }
    shmem_quiet();
  }
  for (const Parcel& parcel : parcels) {
    mailbox_.post(static_cast<int>(parcel.peer), Channel::receipts, {});
    count_sent(0);
    exchange.announced(parcel);
  }
}

}  // namespace tidesort
