// The probes' operations over MPI, with passive-target one-sided calls.
#pragma once

#include <mpi.h>

#include <exception>
#include <optional>
#include <string>
#include <vector>

#include "transport/mpi_call.hpp"
#include "world/link_watch.hpp"
#include "world/network.hpp"

namespace tidesort {

class MpiNetwork final : public Network {
 public:
  explicit MpiNetwork(std::size_t bytes) : bytes_(bytes) {
    if (bytes > 0 && allocate_window()) {
      check_mpi(MPI_Win_lock_all(MPI_MODE_NOCHECK, window_));
      return;
    }
    // Freeing is collective, so a window that only some ranks got is abandoned.
    window_ = MPI_WIN_NULL;
    private_.resize(bytes);
    base_ = private_.data();
  }
  ~MpiNetwork() override {
    if (window_ == MPI_WIN_NULL || std::uncaught_exceptions() > 0) return;
    MPI_Win_unlock_all(window_);
    MPI_Win_free(&window_);
  }

  [[nodiscard]] std::string window_fault() const override {
    if (window_ != MPI_WIN_NULL) return {};
    return std::string("MPI cannot make an RMA window on these ranks. ") + kWindowFix;
  }
  [[nodiscard]] std::span<std::byte> window() const override { return {base_, bytes_}; }

  void put(std::span<const std::byte> from, Remote to) override {
    const int count = to_int(from.size());
    check_mpi(MPI_Put(from.data(), count, MPI_BYTE, to.rank, at(to), count, MPI_BYTE, window_));
  }
  void get(std::span<std::byte> to, Remote from) override {
    const int count = to_int(to.size());
    check_mpi(MPI_Get(to.data(), count, MPI_BYTE, from.rank, at(from), count, MPI_BYTE, window_));
  }
  void put_strided(const std::byte* from, Remote to, Strides strides) override {
    MPI_Datatype type = vector_type(strides);
    check_mpi(MPI_Put(from, 1, type, to.rank, at(to), 1, type, window_));
    check_mpi(MPI_Type_free(&type));
  }
  void get_strided(std::byte* to, Remote from, Strides strides) override {
    MPI_Datatype type = vector_type(strides);
    check_mpi(MPI_Get(to, 1, type, from.rank, at(from), 1, type, window_));
    check_mpi(MPI_Type_free(&type));
  }
  void complete(int rank) override { check_mpi(MPI_Win_flush(rank, window_)); }
  void complete_all() override { check_mpi(MPI_Win_flush_all(window_)); }

  std::uint64_t fetch_and_increment(Remote counter) override {
    const std::uint64_t one = 1;
    std::uint64_t old = 0;
    check_mpi(
        MPI_Fetch_and_op(&one, &old, MPI_UINT64_T, counter.rank, at(counter), MPI_SUM, window_));
    complete(counter.rank);
    return old;
  }
  void synchronise() override {
    sync_memory();
    if (watch_) {
      check_mpi(MPI_Ibarrier(MPI_COMM_WORLD, &requests_.emplace_back()));
      complete_messages();
    } else {
      check_mpi(MPI_Barrier(MPI_COMM_WORLD));
    }
    sync_memory();
  }
  void alltoall(std::size_t bytes) override {
    check_mpi(MPI_Alltoall(base_ + bytes_ / 2, to_int(bytes), MPI_BYTE, base_, to_int(bytes),
                           MPI_BYTE, MPI_COMM_WORLD));
  }

  [[nodiscard]] bool has_messages() const override { return true; }
  void send(std::span<const std::byte> from, int rank) override {
    if (watch_) {
      start_send(from, rank);
      return complete_messages();
    }
    check_mpi(MPI_Send(from.data(), to_int(from.size()), MPI_BYTE, rank, kTag, MPI_COMM_WORLD));
  }
  void receive(std::span<std::byte> to, int rank) override {
    if (watch_) {
      start_receive(to, rank);
      return complete_messages();
    }
    check_mpi(MPI_Recv(to.data(), to_int(to.size()), MPI_BYTE, rank, kTag, MPI_COMM_WORLD,
                       MPI_STATUS_IGNORE));
  }
  void start_send(std::span<const std::byte> from, int rank) override {
    peer_ = rank;
    check_mpi(MPI_Isend(from.data(), to_int(from.size()), MPI_BYTE, rank, kTag, MPI_COMM_WORLD,
                        &requests_.emplace_back()));
  }
  void start_receive(std::span<std::byte> to, int rank) override {
    peer_ = rank;
    check_mpi(MPI_Irecv(to.data(), to_int(to.size()), MPI_BYTE, rank, kTag, MPI_COMM_WORLD,
                        &requests_.emplace_back()));
  }
  void complete_messages() override {
    if (watch_) {
      watch_->wait(requests_, peer_);
    } else {
      check_mpi(MPI_Waitall(to_int(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE));
    }
    requests_.clear();
  }
  // It tries the links that a fold uses, since nothing watches a fold.
  void watch_links(const std::string& host, bool wanted) override {
    watch_.emplace(host);
    check_mpi(
        MPI_Ibcast(&wanted, sizeof wanted, MPI_BYTE, 0, MPI_COMM_WORLD, &requests_.emplace_back()));
    complete_messages();
    if (!wanted) return watch_.reset();
    watch_->introduce();
    for (const int rank : watch_->neighbours()) {
      start_receive({}, rank);
      start_send({}, rank);
    }
    complete_messages();
    synchronise();
  }
  void accumulate(std::span<const std::uint64_t> from, Remote to) override {
    const int count = to_int(from.size());
    check_mpi(MPI_Accumulate(from.data(), count, MPI_UINT64_T, to.rank, at(to), count, MPI_UINT64_T,
                             MPI_SUM, window_));
  }

 private:
  static constexpr int kTag = 30;
#if defined(OMPI_MAJOR_VERSION) && OMPI_MAJOR_VERSION < 5
  static constexpr const char* kWindowFix = "Set OMPI_MCA_osc=pt2pt, or =ucx on an RDMA network";
#elif defined(OMPI_MAJOR_VERSION)
  static constexpr const char* kWindowFix = "Set OMPI_MCA_osc=rdma, or =ucx";
#else
  static constexpr const char* kWindowFix = "Turn on this MPI's one-sided support for the network";
#endif

  // Returns whether every rank has the window. Where Open MPI has no one-sided component for the
  // network, MPI_Win_create and MPI_Win_create_dynamic fail too, so they are not tried.
  bool allocate_window() {
    check_mpi(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN));
    const int result = MPI_Win_allocate(static_cast<MPI_Aint>(bytes_), 1, MPI_INFO_NULL,
                                        MPI_COMM_WORLD, static_cast<void*>(&base_), &window_);
    check_mpi(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL));
    int made = result == MPI_SUCCESS ? 1 : 0;
    check_mpi(MPI_Allreduce(MPI_IN_PLACE, &made, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD));
    return made == 1;
  }

  static MPI_Aint at(Remote remote) { return static_cast<MPI_Aint>(remote.offset); }

  static MPI_Datatype vector_type(Strides strides) {
    MPI_Datatype type = MPI_DATATYPE_NULL;
    check_mpi(MPI_Type_vector(to_int(strides.count), to_int(strides.bytes), to_int(strides.stride),
                              MPI_BYTE, &type));
    check_mpi(MPI_Type_commit(&type));
    return type;
  }

  // Simulated ranks share one memory, and SimGrid lacks this call.
  void sync_memory() {
#ifndef TIDESORT_SIMULATE
    if (window_ != MPI_WIN_NULL) check_mpi(MPI_Win_sync(window_));
#endif
  }

  std::size_t bytes_;
  std::byte* base_ = nullptr;
  std::vector<std::byte> private_;
  MPI_Win window_ = MPI_WIN_NULL;
  std::vector<MPI_Request> requests_;
  std::optional<LinkWatch> watch_;
  int peer_ = 0;  // Of the last message.
};

}  // namespace tidesort
