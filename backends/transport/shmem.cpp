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

// A symmetric block puts scratch at the same address on every rank, as remote gets require.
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
    const auto fragment = message.first(std::min(message.size(), Mailbox::kMessageBytes));
    mailbox_.post(peer, Channel::tree, fragment);
    message = message.subspan(fragment.size());
  }
}

void ShmemTransport::receive(int peer, std::span<std::byte> message) {
  count_received();
  auto& inbox = mailbox_.inbox;
  while (!message.empty()) {
    const auto entry = std::find_if(inbox.begin(), inbox.end(), [&](const auto& each) {
      return each.sender == peer && each.channel == Channel::tree;
    });
    if (entry == inbox.end()) {
      mailbox_.await();
      continue;
    }
    std::copy(entry->body.begin(), entry->body.end(), message.begin());
    message = message.subspan(entry->body.size());
    inbox.erase(entry);
  }
}

// The sender posts a piece's header. The receiver gets the payload from the sender's scratch, and
// returns an acknowledgement, which lets the sender post another piece. Once all its pieces are
// acknowledged, the sender may reuse its scratch.
void ShmemTransport::exchange(const Exchange& exchange) {
  auto& inbox = mailbox_.inbox;
  std::size_t posted = 0;
  std::size_t acks = 0;
  std::uint64_t received_length = 0;
  while (acks < exchange.pieces.size() || received_length < exchange.expected) {
    while (posted < std::min(exchange.pieces.size(), acks + tuning::kWindow)) {
      send_header(exchange, exchange.pieces[posted++]);
    }
    // Messages left in the ring make their senders wait, which keeps the inbox short however many
    // ranks send.
    if (inbox.size() < tuning::kWindow) mailbox_.collect();
    std::array<Piece, tuning::kWindow> batch{};
    std::size_t batched = 0;
    const std::size_t waiting = inbox.size();
    for (auto entry = inbox.begin(); entry != inbox.end() && batched < batch.size();) {
      if (entry->channel == Channel::acks) {
        ++acks;
      } else if (entry->channel == exchange.channel) {
        std::memcpy(&batch[batched], entry->body.data(), tuning::kPieceHeaderBytes);
        received_length += batch[batched++].length;
      } else {
        ++entry;
        continue;
      }
      count_received();
      entry = inbox.erase(entry);
    }
    if (inbox.size() == waiting) mailbox_.await();
    fetch(exchange, std::span(batch).first(batched));
  }
}

void ShmemTransport::send_header(const Exchange& exchange, Piece piece) {
  const auto peer = static_cast<int>(std::exchange(piece.peer, rank()));
  mailbox_.post(peer, exchange.channel, std::as_bytes(std::span(&piece, 1)));
  count_sent(tuning::kPieceHeaderBytes);
  if (exchange.has_payload()) count_sent(piece.length, true);
}

void ShmemTransport::fetch(const Exchange& exchange, std::span<const Piece> pieces) {
  if (exchange.has_payload() && !pieces.empty()) {
    for (const Piece& piece : pieces) {
      shmem_getmem_nbi(exchange.to + piece.target, exchange.from + piece.source, piece.length,
                       static_cast<int>(piece.peer));
      count_received(true);
    }
    shmem_quiet();
  }
  for (const Piece& piece : pieces) {
    mailbox_.post(static_cast<int>(piece.peer), Channel::acks, {});
    count_sent(0);
    exchange.on_header(piece);
  }
}

}  // namespace tidesort
