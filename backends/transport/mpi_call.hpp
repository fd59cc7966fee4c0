// Checked calls into MPI.
#pragma once

#include <mpi.h>

#include <array>
#include <stdexcept>
#include <string>
#include <utility>

namespace tidesort {

inline void check_mpi(int result) {
  if (result == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(result, text.data(), &length);
  throw std::runtime_error(std::string("MPI failed: ") + text.data());
}

template <class Integer>
int to_int(Integer value) {
  if (!std::in_range<int>(value)) {
    throw std::overflow_error(std::to_string(value) + " is too large for an MPI count");
  }
  return static_cast<int>(value);
}

inline int rank_in(MPI_Comm comm) {
  int rank = 0;
  check_mpi(MPI_Comm_rank(comm, &rank));
  return rank;
}

inline int size_of(MPI_Comm comm) {
  int size = 0;
  check_mpi(MPI_Comm_size(comm, &size));
  return size;
}

// Under MPI_THREAD_SINGLE, a process may not have a second thread, even one that never calls MPI.
inline bool mpi_allows_threads() {
  int provided = 0;
  check_mpi(MPI_Query_thread(&provided));
  return provided >= MPI_THREAD_FUNNELED;
}

inline std::string processor_name() {
  std::array<char, MPI_MAX_PROCESSOR_NAME> name{};
  int length = 0;
  check_mpi(MPI_Get_processor_name(name.data(), &length));
  return name.data();
}

}  // namespace tidesort
