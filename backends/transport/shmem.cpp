#include "transport/shmem.hpp"

#include <shmem.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <cstdlib>
#include <exception>
#include <stdexcept>
#include <string_view>

#include "tuning.hpp"

namespace tidesort {
namespace {

// The bytes that a variable such as SHMEM_SYMMETRIC_SIZE=1.5G states, or 0.
double size_in(const char* variable) {
  const char* text = std::getenv(variable);
  if (text == nullptr) return 0;
  char* suffix = nullptr;
  const double number = std::strtod(text, &suffix);
  const auto unit = std::string_view("KMGT").find(static_cast<char>(std::toupper(*suffix)));
  return unit == std::string_view::npos ? number : number * std::pow(1024, unit + 1);
}

// A symmetric block puts scratch at the same address on every rank, as remote gets require.
void* allocate(std::size_t bytes, void* /*arg*/) { return symmetric_block(64, bytes); }

// Freeing is collective, and the other ranks do not take part if this one has thrown an exception.
void release(void* block, std::size_t /*bytes*/, void* /*arg*/) {
  if (std::uncaught_exceptions() == 0) shmem_free(block);
}

static_assert(tuning::kMostBundled * sizeof(Piece) <= Mailbox::kMessageBytes);

}  // namespace

void* symmetric_block(std::size_t alignment, std::size_t bytes) {
  // The forwarder's buffer, and room for the mailbox and the verifier.
  constexpr std::size_t kTaken = tuning::kMostForwardedBytes + (1 << 20);
  // Each library reads one of these, so only a request past all of them is sure to fail.
  const double heap = std::max({size_in("SHMEM_SYMMETRIC_SIZE"), size_in("XT_SYMMETRIC_HEAP_SIZE"),
                                size_in("SHMEM_SYMMETRIC_HEAP_SIZE")});
  if (heap > 0 && static_cast<double>(bytes + kTaken) > heap) return nullptr;
  return shmem_align(alignment, bytes);
}

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

void ShmemTransport::Release::operator()(void* block) const { release(block, 0, nullptr); }

ShmemTransport::ShmemTransport()
    : Transport(shmem_my_pe(), shmem_n_pes()),
      mailbox_(meter),
      heap_{allocate, release, nullptr},
      buffer_(static_cast<std::byte*>(shmem_align(64, tuning::kMostForwardedBytes))) {
  if (!buffer_) throw std::runtime_error("the symmetric heap has no room for a forwarder's buffer");
  set_host(host_name());
}

double ShmemTransport::now() const { return steady_seconds(); }

// Each further fragment waits until the receiver has taken the one before, so that a long message
// needs no more room in the receiver's mailbox than a short one.
void ShmemTransport::send(int peer, std::span<const std::byte> message) {
  count_sent(message.size());
  while (!message.empty()) {
    const auto fragment = message.first(std::min(message.size(), Mailbox::kMessageBytes));
    mailbox_.post(peer, Channel::tree, fragment);
    message = message.subspan(fragment.size());
    if (message.empty()) return;
    while (mailbox_.acks == 0) mailbox_.await();
    --mailbox_.acks;
  }
}

void ShmemTransport::receive(int peer, std::span<std::byte> message) {
  count_received();
  auto& fragments = mailbox_.fragments;
  while (!message.empty()) {
    const auto fragment = std::find_if(fragments.begin(), fragments.end(),
                                       [&](const auto& each) { return each.sender == peer; });
    if (fragment == fragments.end()) {
      mailbox_.await();
      continue;
    }
    std::copy_n(fragment->body.begin(), fragment->bytes, message.begin());
    message = message.subspan(fragment->bytes);
    fragments.erase(fragment);
    if (!message.empty()) mailbox_.post(peer, Channel::acks, {});
  }
}

void ShmemTransport::reserve(const ExchangeLimits& limits) {
  bundled_ = limits.bundled;
  reserve_anew(mailbox_.headers, limits.waiting);
}

// The sender posts a bundle's headers. The receiver gets the payload from the sender's memory, and
// returns an acknowledgement, which lets the sender post another bundle. Once all its bundles are
// acknowledged, the sender may reuse that memory.
void ShmemTransport::exchange(const Exchange& exchange) {
  std::array<Piece, tuning::kMostBundled> batch;
  std::size_t posted = 0;
  std::size_t in_flight = 0;
  std::uint64_t received_length = 0;
  while (posted < exchange.pieces.size() || in_flight > 0 || received_length < exchange.expected) {
    for (; posted < exchange.pieces.size() && in_flight < tuning::kWindow; ++in_flight) {
      const Bundle bundle = bundle_at(exchange, posted, bundled_);
      posted += bundle.pieces.size();
      send_headers(exchange, bundle);
    }
    mailbox_.collect();
    const std::span pieces = std::span(batch).first(take_bundles(exchange.channel, batch));
    if (pieces.empty() && mailbox_.acks == 0) mailbox_.await();
    for (; mailbox_.acks > 0; --mailbox_.acks, --in_flight) count_received();
    for (const Piece& piece : pieces) received_length += piece.length;
    fetch(exchange, pieces);
  }
}

void ShmemTransport::send_headers(const Exchange& exchange, const Bundle& bundle) {
  std::array<std::byte, tuning::kMostBundled * sizeof(Piece)> message;
  bundle.write_headers(rank(), message.data());
  mailbox_.post(bundle.peer(), exchange.channel, std::span(message).first(bundle.header_bytes()));
  count_sent(bundle.header_bytes());
  if (exchange.has_payload()) count_sent(bundle.length, true);
}

// Moves up to kWindow whole bundles from the mailbox to `batch`, and returns their pieces' number.
std::size_t ShmemTransport::take_bundles(Channel channel, std::span<Piece> batch) {
  auto& headers = mailbox_.headers;
  std::size_t taken = 0;
  for (std::size_t bundles = 0; bundles < tuning::kWindow; ++bundles) {
    const auto first = std::find_if(headers.begin(), headers.end(),
                                    [&](const auto& each) { return each.channel == channel; });
    if (first == headers.end() || taken + first->piece.following >= batch.size()) break;
    const auto end = first + first->piece.following + 1;
    for (auto header = first; header != end; ++header) batch[taken++] = header->piece;
    headers.erase(first, end);
  }
  return taken;
}

void ShmemTransport::fetch(const Exchange& exchange, std::span<const Piece> pieces) {
  if (exchange.has_payload() && !pieces.empty()) {
    for (auto piece = pieces.begin(); piece != pieces.end(); ++piece) {
      const Piece& first = *piece;
      while (piece->following > 0 && adjoins(exchange, piece[0], piece[1])) ++piece;
      shmem_getmem_nbi(exchange.to + first.target, exchange.source_of(first),
                       piece->target + piece->length - first.target, static_cast<int>(first.peer));
    }
    shmem_quiet();
  }
  for (const Piece& piece : pieces) {
    if (piece.following == 0) {
      count_received();
      if (exchange.has_payload()) count_received(true);
      mailbox_.post(static_cast<int>(piece.peer), Channel::acks, {});
      count_sent(0);
    }
    exchange.on_header(piece);
  }
}

}  // namespace tidesort
