// What every C entry point needs: its own communicator, and a guard that lets no exception out.
#pragma once

#include <mpi.h>

#include <cstdio>
#include <cstdlib>
#include <exception>
#include <utility>

#include "tidesort_types.h"
#include "transport/mpi_call.hpp"

namespace tidesort {

inline bool mpi_is_running() {
  int started = 0;
  int finished = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&finished);
  return started != 0 && finished == 0;
}

inline MPI_Comm from_fortran(int comm) {
  return mpi_is_running() ? MPI_Comm_f2c(comm) : MPI_COMM_NULL;
}

// Takes away the threads that MPI does not allow. A wrong number stays, for the sort to report.
inline tidesort_options within_thread_level(tidesort_options options) {
  const bool threaded = options.threads > 1 && options.threads <= TIDESORT_MAX_THREADS;
  if (threaded && mpi_is_running() && !mpi_allows_threads()) options.threads = 1;
  return options;
}

constexpr const char* kNoCommunicator =
    "MPI is not running, or the communicator is null, an intercommunicator, or cannot be "
    "duplicated, or a rank had no memory for the context";

// A duplicate keeps our messages and the caller's apart.
class Communicator {
 public:
  Communicator(MPI_Comm comm, bool borrow) : owned_(!borrow) {
    int inter = 0;
    if (!mpi_is_running() || comm == MPI_COMM_NULL) return;
    if (MPI_Comm_test_inter(comm, &inter) != MPI_SUCCESS || inter != 0) return;
    if (borrow) {
      comm_ = comm;
    } else if (MPI_Comm_dup(comm, &comm_) != MPI_SUCCESS) {
      comm_ = MPI_COMM_NULL;
    }
  }
  Communicator(Communicator&& other) noexcept
      : comm_(std::exchange(other.comm_, MPI_COMM_NULL)), owned_(other.owned_) {}
  Communicator& operator=(const Communicator&) = delete;
  ~Communicator() {
    if (owned_ && usable() && mpi_is_running()) MPI_Comm_free(&comm_);
  }

  [[nodiscard]] bool usable() const { return comm_ != MPI_COMM_NULL; }
  [[nodiscard]] MPI_Comm get() const { return comm_; }

 private:
  MPI_Comm comm_ = MPI_COMM_NULL;
  bool owned_;
};

[[noreturn]] inline void abort_all_ranks(const char* cause) noexcept {
  std::fprintf(stderr, "tidesort: %s\n", cause);
  std::fflush(stderr);
  if (mpi_is_running()) MPI_Abort(MPI_COMM_WORLD, 1);
  std::abort();
}

// An exception inside a collective call cannot be reported to the other ranks, which would wait
// forever. So it aborts all ranks.
template <class Call>
auto or_abort(Call call) noexcept {
  try {
    return call();
  } catch (const std::exception& error) {
    abort_all_ranks(error.what());
  } catch (...) {
    abort_all_ranks("a callback threw an exception");
  }
}

}  // namespace tidesort
