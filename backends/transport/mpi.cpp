#include "transport/mpi.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <stdexcept>

#include "transport/bundle.hpp"
#include "transport/mpi_call.hpp"
#include "tuning.hpp"

namespace tidesort {
namespace {

using tuning::kWindow;

constexpr int tag(Channel channel) { return static_cast<int>(channel); }
constexpr int kPayloadTag = tag(Channel::acks) + 1;

}  // namespace

// One exchange in progress. The sender sends each bundle's headers, which the receiver takes from
// MPI_ANY_SOURCE. A short payload is packed after them. A longer one follows in a message of its
// own, which is received directly into its final position.
//
// It cannot deadlock: a rank stops receiving headers only while it waits for payloads, and the send
// of a payload is posted together with that of its headers.
class MpiTransport::Run {
 public:
  Run(MpiTransport& transport, const Exchange& exchange)
      : transport_(transport), exchange_(exchange) {
    requests_.fill(MPI_REQUEST_NULL);
    for (std::size_t first = 0; first < exchange.pieces.size();) {
      const Bundle bundle = bundle_at(exchange, first, transport.bundled_);
      slot_bytes_ = std::max(slot_bytes_, bundle.message_bytes());
      first += bundle.pieces.size();
    }
    slots_ = std::min(kWindow, transport.outbox_.size() / slot_bytes_);
    if (slots_ == 0 && !exchange.pieces.empty()) {
      throw std::logic_error("an exchange is larger than was reserved");
    }
  }

  void run() {
    for (;;) {
      receive_header();
      post();
      if (std::all_of(requests_.begin(), requests_.end(), idle)) return;
      int finished = 0;
      check_mpi(
          MPI_Waitany(to_int(requests_.size()), requests_.data(), &finished, MPI_STATUS_IGNORE));
      requests_.at(finished) = MPI_REQUEST_NULL;
      if (finished == kReceivingHeader) handle_headers();
    }
  }

 private:
  // Where each kind of request starts in `requests_`.
  static constexpr std::size_t kReceivingHeader = 0;
  static constexpr std::size_t kSendingHeader = 1;
  static constexpr std::size_t kSendingPayload = kSendingHeader + kWindow;
  static constexpr std::size_t kReceivingPayload = kSendingPayload + kWindow;

  static bool idle(MPI_Request request) { return request == MPI_REQUEST_NULL; }

  auto* free_receive() {
    return std::find_if(&requests_[kReceivingPayload], requests_.end(), idle);
  }

  void receive_header() {
    if (received_length_ == exchange_.expected || !idle(requests_[kReceivingHeader])) return;
    if (free_receive() == requests_.end()) return;
    Table<std::byte>& inbox = transport_.inbox_;
    check_mpi(MPI_Irecv(inbox.data(), to_int(inbox.size()), MPI_BYTE, MPI_ANY_SOURCE,
                        tag(exchange_.channel), transport_.comm(), &requests_[kReceivingHeader]));
  }

  void post() {
    for (std::size_t slot = 0; slot < slots_ && posted_ < exchange_.pieces.size(); ++slot) {
      if (idle(requests_[kSendingHeader + slot]) && idle(requests_[kSendingPayload + slot])) {
        const Bundle bundle = bundle_at(exchange_, posted_, transport_.bundled_);
        posted_ += bundle.pieces.size();
        send_bundle(bundle, slot);
      }
    }
  }

  void send_bundle(const Bundle& bundle, std::size_t slot) {
    std::byte* message = &transport_.outbox_[slot * slot_bytes_];
    bundle.write_headers(transport_.rank(), message);
    if (bundle.packed) {
      std::byte* next = message + bundle.header_bytes();
      for (const Piece& piece : bundle.pieces) {
        next = std::copy_n(exchange_.source_of(piece), piece.length, next);
      }
    }
    // A synchronous send keeps its slot until it is matched, so kWindow bounds the bundles in
    // flight.
    check_mpi(MPI_Issend(message, to_int(bundle.message_bytes()), MPI_BYTE, bundle.peer(),
                         tag(exchange_.channel), transport_.comm(),
                         &requests_[kSendingHeader + slot]));
    transport_.count_sent(bundle.message_bytes(), bundle.packed);
    if (bundle.packed || !exchange_.has_payload()) return;
    check_mpi(MPI_Isend(exchange_.source_of(bundle.pieces.front()), to_int(bundle.length), MPI_BYTE,
                        bundle.peer(), kPayloadTag, transport_.comm(),
                        &requests_[kSendingPayload + slot]));
    transport_.count_sent(bundle.length, true);
  }

  void handle_headers() {
    const std::byte* message = transport_.inbox_.data();
    const Piece first = read_header(message, 0);
    const std::size_t count = first.following + 1;
    std::uint64_t length = 0;
    for (std::size_t index = 0; index < count; ++index)
      length += read_header(message, index).length;
    received_length_ += length;
    const bool packed = is_packed(exchange_, length);
    transport_.count_received(packed);
    if (!packed && exchange_.has_payload()) {
      check_mpi(MPI_Irecv(exchange_.to + first.target, to_int(length), MPI_BYTE, to_int(first.peer),
                          kPayloadTag, transport_.comm(), free_receive()));
      transport_.count_received(true);
    }
    const std::byte* payload = message + count * sizeof(Piece);
    for (std::size_t index = 0; index < count; ++index) {
      const Piece piece = read_header(message, index);
      if (packed) {
        std::memcpy(exchange_.to + piece.target, payload, piece.length);
        payload += piece.length;
      }
      exchange_.on_header(piece);
    }
  }

  MpiTransport& transport_;
  const Exchange& exchange_;
  std::array<MPI_Request, kReceivingPayload + kWindow> requests_{};
  std::size_t slot_bytes_ = 1;  // The outbox is divided into slots for the longest message.
  std::size_t slots_;
  std::size_t posted_ = 0;
  std::uint64_t received_length_ = 0;
};

MpiTransport::MpiTransport(MPI_Comm comm) : Transport(rank_in(comm), size_of(comm)), comm_(comm) {
  set_host(processor_name());
}

void MpiTransport::send(int peer, std::span<const std::byte> message) {
  check_mpi(
      MPI_Send(message.data(), to_int(message.size()), MPI_BYTE, peer, tag(Channel::tree), comm_));
  count_sent(message.size());
}

void MpiTransport::receive(int peer, std::span<std::byte> message) {
  check_mpi(MPI_Recv(message.data(), to_int(message.size()), MPI_BYTE, peer, tag(Channel::tree),
                     comm_, MPI_STATUS_IGNORE));
  count_received();
}

void MpiTransport::reserve(const ExchangeLimits& limits) {
  bundled_ = limits.bundled;
  const std::size_t longest = limits.bundled * sizeof(Piece) +
                              std::min<std::uint64_t>(limits.payload_bytes, limits.packed_bytes);
  // Twice what a rank sends keeps the window full, unless its messages differ much in length.
  const auto outgoing =
      std::clamp<std::uint64_t>(2 * limits.sent_bytes, longest, kWindow * longest);
  reserve_anew(inbox_, longest);
  reserve_anew(outbox_, outgoing);
  inbox_.resize(longest);
  outbox_.resize(outgoing);
}

void MpiTransport::exchange(const Exchange& exchange) { Run(*this, exchange).run(); }

}  // namespace tidesort
