// Finds dead links. A rank that has waited for long calls some others, and any rank that is itself
// waiting answers. Each rank prints who stays silent on its own standard output, since MPI cannot
// bring that to rank 0. The watch never ends a launch, as a link may only be slow: a time-out does.
#pragma once

#include <mpi.h>

#include <cstdio>
#include <set>
#include <span>
#include <string>
#include <utility>

#include "transport/mpi_call.hpp"
#include "transport/transport.hpp"

namespace tidesort {

class LinkWatch {
 public:
  explicit LinkWatch(std::string host) : host_(std::move(host)) {}

  // The ranks at distances that are powers of two, which trees and barriers use.
  [[nodiscard]] std::set<int> neighbours() const {
    std::set<int> found;
    for (std::int64_t distance = 1; distance < size_; distance *= 2) {
      found.insert(
          {to_int((rank_ + distance) % size_), to_int((rank_ + size_ - distance) % size_)});
    }
    return found;
  }

  // A node that is cut off later may not be able to print, so it gives its name first.
  void introduce() {
    if (!std::exchange(introduced_, true)) print("host", " " + host_);
  }

  // As MPI_Waitall. `peer` is called too, since the requests may be with that rank.
  void wait(std::span<MPI_Request> requests, int peer) {
    double next_call = steady_seconds() + kCallSeconds;
    for (int calls = 0, done = 0;;) {
      check_mpi(MPI_Testall(to_int(requests.size()), requests.data(), &done, MPI_STATUSES_IGNORE));
      if (done != 0) return report({});
      const double now = steady_seconds();
      if (now < next_look_) continue;
      next_look_ = now + kLookSeconds;
      for (int caller = 0; (caller = take(kCall)) >= 0;) post(kAnswer, caller);
      for (int called = 0; (called = take(kAnswer)) >= 0;) unanswered_.erase(called);
      if (now < next_call || calls == kMostCalls) continue;
      next_call = now + kCallSeconds;
      introduce();
      if (calls++ > 0) report(unanswered_);
      call(peer);
    }
  }

 private:
  static constexpr int kCall = 31;
  static constexpr int kAnswer = 32;
  static constexpr double kLookSeconds = 0.05;  // So seldom that no timing feels it.
  static constexpr double kCallSeconds = 4;
  // The calls end well before a time-out, after which ranks fall silent because they have exited.
  static constexpr int kMostCalls = 8;
  static constexpr int kFewRanks = 64;  // Up to so many, a rank calls all the others.

  void call(int peer) {
    std::set<int> ranks = neighbours();
    for (int rank = 0; size_ <= kFewRanks && rank < size_; ++rank) ranks.insert(rank);
    ranks.insert(peer);
    for (const int rank : ranks) {
      if (rank != rank_ && unanswered_.insert(rank).second) post(kCall, rank);
    }
  }

  // A rank's last line counts.
  void report(const std::set<int>& silent) {
    if (silent == reported_) return;
    reported_ = silent;
    std::string ranks;
    for (const int rank : silent) ranks.append(" ").append(std::to_string(rank));
    print("silent", ranks);
  }

  void print(const char* mark, const std::string& text) const {
    std::printf("tidesort-%s %d%s\n", mark, rank_, text.c_str());
    std::fflush(stdout);
  }

  static void post(int tag, int rank) {
    MPI_Request request = MPI_REQUEST_NULL;
    check_mpi(MPI_Isend(nullptr, 0, MPI_BYTE, rank, tag, MPI_COMM_WORLD, &request));
    check_mpi(MPI_Request_free(&request));
  }

  // The sender of a message with this tag that has arrived, or -1.
  static int take(int tag) {
    int found = 0;
    MPI_Status status{};
    check_mpi(MPI_Iprobe(MPI_ANY_SOURCE, tag, MPI_COMM_WORLD, &found, &status));
    if (found == 0) return -1;
    check_mpi(
        MPI_Recv(nullptr, 0, MPI_BYTE, status.MPI_SOURCE, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
    return status.MPI_SOURCE;
  }

  std::string host_;
  int rank_ = rank_in(MPI_COMM_WORLD);
  int size_ = size_of(MPI_COMM_WORLD);
  bool introduced_ = false;
  double next_look_ = 0;
  std::set<int> unanswered_, reported_;
};

}  // namespace tidesort
