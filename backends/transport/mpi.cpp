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
constexpr int kCargoTag = tag(Channel::receipts) + 1;

// One exchange under way. Each parcel is announced to a receiver that listens to any source;
// its cargo follows straight into place, unless it is short enough to ride along.
//
// It cannot deadlock: a receiver stops listening only while it waits for cargo, and cargo is
// posted together with its announcement.
class Delivery {
 public:
  Delivery(MpiTransport& transport, const Exchange& exchange)
      : transport_(transport),
        exchange_(exchange),
        outbox_(kWindow, &transport.meter),
        inbox_(kPieceHeaderBytes + std::min<std::uint64_t>(kInlineBytes, exchange.expected),
               &transport.meter) {
    requests_.fill(MPI_REQUEST_NULL);
  }

  void run() {
    for (;;) {
      listen();
      post();
      if (std::all_of(requests_.begin(), requests_.end(), idle)) return;
      int finished = 0;
      check_mpi(
          MPI_Waitany(to_int(requests_.size()), requests_.data(), &finished, MPI_STATUS_IGNORE));
      requests_.at(finished) = MPI_REQUEST_NULL;
      if (finished == kListening) accept();
    }
  }

 private:
  // Where each kind of request starts in `requests_`.
  static constexpr std::size_t kListening = 0;
  static constexpr std::size_t kAnnouncing = 1;
  static constexpr std::size_t kSending = kAnnouncing + kWindow;
  static constexpr std::size_t kReceiving = kSending + kWindow;

  static bool idle(MPI_Request request) { return request == MPI_REQUEST_NULL; }

  [[nodiscard]] bool rides_along(const Parcel& parcel) const {
    return exchange_.has_cargo() && parcel.length <= kInlineBytes;
  }
  auto* free_receive() { return std::find_if(&requests_[kReceiving], requests_.end(), idle); }

  void listen() {
    if (heard_ == exchange_.expected || !idle(requests_[kListening])) return;
    if (free_receive() == requests_.end()) return;
    check_mpi(MPI_Irecv(inbox_.data(), to_int(inbox_.size()), MPI_BYTE, MPI_ANY_SOURCE,
                        tag(exchange_.channel), transport_.comm(), &requests_[kListening]));
  }

  void post() {
    for (std::size_t slot = 0; slot < kWindow && posted_ < exchange_.parcels.size(); ++slot) {
      if (idle(requests_[kAnnouncing + slot]) && idle(requests_[kSending + slot])) {
        announce(exchange_.parcels[posted_++], slot);
      }
    }
  }

  void announce(Parcel parcel, std::size_t slot) {
    const int peer = to_int(std::exchange(parcel.peer, transport_.rank()));
    const bool riding = rides_along(parcel);
    Table<std::byte>& message = outbox_[slot];
    message.resize(kPieceHeaderBytes + (riding ? parcel.length : 0));
    std::memcpy(message.data(), &parcel, kPieceHeaderBytes);
    if (riding)
      std::memcpy(&message[kPieceHeaderBytes], exchange_.from + parcel.source, parcel.length);
    // A synchronous send holds its slot until it is heard, so the window really bounds the flight.
    check_mpi(MPI_Issend(message.data(), to_int(message.size()), MPI_BYTE, peer,
                         tag(exchange_.channel), transport_.comm(),
                         &requests_[kAnnouncing + slot]));
    transport_.count_sent(message.size(), riding);
    if (riding || !exchange_.has_cargo()) return;
    check_mpi(MPI_Isend(exchange_.from + parcel.source, to_int(parcel.length), MPI_BYTE, peer,
                        kCargoTag, transport_.comm(), &requests_[kSending + slot]));
    transport_.count_sent(parcel.length, true);
  }

  void accept() {
    Parcel parcel{};
    std::memcpy(&parcel, inbox_.data(), kPieceHeaderBytes);
    heard_ += parcel.length;
    transport_.count_received(rides_along(parcel));
    if (rides_along(parcel)) {
      std::memcpy(exchange_.to + parcel.target, &inbox_[kPieceHeaderBytes], parcel.length);
    } else if (exchange_.has_cargo()) {
      check_mpi(MPI_Irecv(exchange_.to + parcel.target, to_int(parcel.length), MPI_BYTE,
                          to_int(parcel.peer), kCargoTag, transport_.comm(), free_receive()));
      transport_.count_received(true);
    }
    exchange_.announced(parcel);
  }

  MpiTransport& transport_;
  const Exchange& exchange_;
  std::array<MPI_Request, kReceiving + kWindow> requests_{};
  Table<Table<std::byte>> outbox_;
  Table<std::byte> inbox_;
  std::size_t posted_ = 0;
  std::uint64_t heard_ = 0;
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

void MpiTransport::exchange(const Exchange& exchange) { Delivery(*this, exchange).run(); }

}  // namespace tidesort
