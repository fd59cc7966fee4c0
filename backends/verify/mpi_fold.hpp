// A fold over MPI, as a binomial tree.
#pragma once

#include <mpi.h>

#include <cstdint>
#include <vector>

#include "transport/mpi_call.hpp"
#include "verify/fold.hpp"

namespace tidesort {

// MPI_Allreduce could keep the order too, but some libraries then gather a value for every rank.
inline Fold mpi_fold(MPI_Comm comm) {
  return [comm](std::span<std::byte> value, const Append& append) {
    constexpr int kTag = 100;
    const int rank = rank_in(comm);
    const int size = size_of(comm);
    const int bytes = to_int(value.size());
    std::vector<std::byte> higher(value.size());
    std::int64_t distance = 1;
    for (; distance < size && (rank & distance) == 0; distance *= 2) {
      if (rank + distance >= size) continue;
      check_mpi(MPI_Recv(higher.data(), bytes, MPI_BYTE, to_int(rank + distance), kTag, comm,
                         MPI_STATUS_IGNORE));
      append(value, higher);
    }
    if (rank != 0) {
      const int parent = to_int(rank - distance);
      check_mpi(MPI_Send(value.data(), bytes, MPI_BYTE, parent, kTag, comm));
      check_mpi(MPI_Recv(value.data(), bytes, MPI_BYTE, parent, kTag, comm, MPI_STATUS_IGNORE));
    }
    while ((distance /= 2) > 0) {
      if (rank + distance >= size) continue;
      check_mpi(MPI_Send(value.data(), bytes, MPI_BYTE, to_int(rank + distance), kTag, comm));
    }
  };
}

}  // namespace tidesort
