#include "tidesort_verify.h"

#include <cstdio>

#include "api/boundary.hpp"
#include "verify/mpi_fold.hpp"
#include "verify/verifier.hpp"

extern "C" {

tidesort_digest tidesort_digest_items(const void* items, size_t count, size_t item_bytes) {
  return tidesort::digest_of(static_cast<const std::byte*>(items), count, item_bytes);
}

tidesort_status tidesort_verify(MPI_Comm comm, const void* items, size_t count, size_t item_bytes,
                                const tidesort_key* key, const tidesort_expectation* expected,
                                char* message) {
  return tidesort::or_abort([&] {
    const tidesort::Communicator own(comm, false);
    tidesort::VerifyResult result{TIDESORT_MPI_ERROR, tidesort::kNoCommunicator};
    if (own.usable()) {
      result = tidesort::verify(tidesort::mpi_fold(own.get()),
                                {tidesort::rank_in(own.get()), static_cast<const std::byte*>(items),
                                 count, item_bytes, key, expected});
    }
    if (message != nullptr) {
      std::snprintf(message, TIDESORT_MESSAGE_BYTES, "%s", result.reason.c_str());
    }
    return result.status;
  });
}

tidesort_status tidesort_verify_fortran(int comm, const void* items, size_t count,
                                        size_t item_bytes, const tidesort_key* key,
                                        const tidesort_expectation* expected, char* message) {
  return tidesort_verify(tidesort::mpi_is_running() ? MPI_Comm_f2c(comm) : MPI_COMM_NULL, items,
                         count, item_bytes, key, expected, message);
}
}
