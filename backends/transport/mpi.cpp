#include "transport/mpi.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "transport/mpi_call.hpp"
#include "tuning.hpp"

namespace tidesort {
namespace {

using tuning::kInlineBytes;
using tuning::kPieceHeaderBytes;
using tuning::kWindow;

constexpr int tag(Channel channel) { return static_cast<int>(channel); }
constexpr int kPayloadTag = tag(Channel::acks) + 1;

// One exchange in progress. The sender sends each piece's header, which the receiver takes from
// MPI_ANY_SOURCE. A short payload is inlined after the header. A longer one follows in a message of
// its own, which is received directly into its final position.
//
// It cannot deadlock: a rank stops receiving headers only while it waits for payloads, and the send
// of a payload is posted together with that of its header.
class MpiExchange {
 public:
  MpiExchange(MpiTransport& transport, const Exchange& exchange)
      : transport_(transport),
        exchange_(exchange),
        outbox_(kWindow, &transport.meter),
        inbox_(kPieceHeaderBytes + std::min<std::uint64_t>(kInlineBytes, exchange.expected),
               &transport.meter) {
    requests_.fill(MPI_REQUEST_NULL);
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
      if (finished == kReceivingHeader) handle_header();
    }
  }

 private:
  // Where each kind of request starts in `requests_`.
  static constexpr std::size_t kReceivingHeader = 0;
  static constexpr std::size_t kSendingHeader = 1;
  static constexpr std::size_t kSendingPayload = kSendingHeader + kWindow;
  static constexpr std::size_t kReceivingPayload = kSendingPayload + kWindow;

  static bool idle(MPI_Request request) { return request == MPI_REQUEST_NULL; }

  [[nodiscard]] bool is_inline(const Piece& piece) const {
    return exchange_.has_payload() && piece.length <= kInlineBytes;
  }
  auto* free_receive() {
    return std::find_if(&requests_[kReceivingPayload], requests_.end(), idle);
  }

  void receive_header() {
    if (received_length_ == exchange_.expected || !idle(requests_[kReceivingHeader])) return;
    if (free_receive() == requests_.end()) return;
    check_mpi(MPI_Irecv(inbox_.data(), to_int(inbox_.size()), MPI_BYTE, MPI_ANY_SOURCE,
                        tag(exchange_.channel), transport_.comm(), &requests_[kReceivingHeader]));
  }

  void post() {
    for (std::size_t slot = 0; slot < kWindow && posted_ < exchange_.pieces.size(); ++slot) {
      if (idle(requests_[kSendingHeader + slot]) && idle(requests_[kSendingPayload + slot])) {
        send_header(exchange_.pieces[posted_++], slot);
      }
    }
  }

  void send_header(Piece piece, std::size_t slot) {
    const int peer = to_int(std::exchange(piece.peer, transport_.rank()));
    const bool inlined = is_inline(piece);
    Table<std::byte>& message = outbox_[slot];
    message.resize(kPieceHeaderBytes + (inlined ? piece.length : 0));
    std::memcpy(message.data(), &piece, kPieceHeaderBytes);
    if (inlined)
      std::memcpy(&message[kPieceHeaderBytes], exchange_.from + piece.source, piece.length);
    // A synchronous send keeps its slot until it is matched, so kWindow bounds the pieces in
    // flight.
    check_mpi(MPI_Issend(message.data(), to_int(message.size()), MPI_BYTE, peer,
                         tag(exchange_.channel), transport_.comm(),
                         &requests_[kSendingHeader + slot]));
    transport_.count_sent(message.size(), inlined);
    if (inlined || !exchange_.has_payload()) return;
    check_mpi(MPI_Isend(exchange_.from + piece.source, to_int(piece.length), MPI_BYTE, peer,
                        kPayloadTag, transport_.comm(), &requests_[kSendingPayload + slot]));
    transport_.count_sent(piece.length, true);
  }

  void handle_header() {
    Piece piece{};
    std::memcpy(&piece, inbox_.data(), kPieceHeaderBytes);
    received_length_ += piece.length;
    transport_.count_received(is_inline(piece));
    if (is_inline(piece)) {
      std::memcpy(exchange_.to + piece.target, &inbox_[kPieceHeaderBytes], piece.length);
    } else if (exchange_.has_payload()) {
      check_mpi(MPI_Irecv(exchange_.to + piece.target, to_int(piece.length), MPI_BYTE,
                          to_int(piece.peer), kPayloadTag, transport_.comm(), free_receive()));
      transport_.count_received(true);
    }
    exchange_.on_header(piece);
  }

  MpiTransport& transport_;
  const Exchange& exchange_;
  std::array<MPI_Request, kReceivingPayload + kWindow> requests_{};
  Table<Table<std::byte>> outbox_;
  Table<std::byte> inbox_;
  std::size_t posted_ = 0;
  std::uint64_t received_length_ = 0;
};

}  // namespace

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

void MpiTransport::exchange(const Exchange& exchange) { MpiExchange(*this, exchange).run(); }

}  // namespace tidesort
