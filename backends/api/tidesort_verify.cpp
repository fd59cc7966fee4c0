#include "tidesort_verify.h"

#include <cstdio>

#include "api/boundary.hpp"
#include "verify/mpi_fold.hpp"
#include "verify/verifier.hpp"

namespace {

// `key` is what a KeyOrder is made from.
template <class... Key>
tidesort_status verify_on(MPI_Comm comm, const void* items, size_t count, size_t item_bytes,
                          const tidesort_expectation* expected, char* message, Key... key) {
  return tidesort::or_abort([&] {
    const tidesort::Communicator own(comm, false);
    tidesort::VerifyResult result{TIDESORT_MPI_ERROR, tidesort::kNoCommunicator};
    if (own.usable()) {
      result = tidesort::verify(tidesort::mpi_fold(own.get()),
                                {tidesort::rank_in(own.get()), static_cast<const std::byte*>(items),
                                 count, item_bytes, tidesort::KeyOrder(key...), expected});
    }
    if (message != nullptr) {
      std::snprintf(message, TIDESORT_MESSAGE_BYTES, "%s", result.reason.c_str());
    }
    return result.status;
  });
}

}  // namespace

extern "C" {

tidesort_digest tidesort_digest_items(const void* items, size_t count, size_t item_bytes) {
  return tidesort::digest_of(static_cast<const std::byte*>(items), count, item_bytes);
}

tidesort_status tidesort_verify(MPI_Comm comm, const void* items, size_t count, size_t item_bytes,
                                const tidesort_key* key, const tidesort_expectation* expected,
                                char* message) {
  return verify_on(comm, items, count, item_bytes, expected, message, key);
}

tidesort_status tidesort_verify_by(MPI_Comm comm, const void* items, size_t count,
                                   size_t item_bytes, const tidesort_field* fields,
                                   size_t field_count, void (*extract)(const void*, void*, void*),
                                   void* arg, const tidesort_expectation* expected, char* message) {
  return verify_on(comm, items, count, item_bytes, expected, message, fields, field_count, extract,
                   arg);
}

tidesort_status tidesort_verify_fortran(int comm, const void* items, size_t count,
                                        size_t item_bytes, const tidesort_key* key,
                                        const tidesort_expectation* expected, char* message) {
  return verify_on(tidesort::from_fortran(comm), items, count, item_bytes, expected, message, key);
}

tidesort_status tidesort_verify_by_fortran(int comm, const void* items, size_t count,
                                           size_t item_bytes, const tidesort_field* fields,
                                           size_t field_count,
                                           void (*extract)(const void*, void*, void*), void* arg,
                                           const tidesort_expectation* expected, char* message) {
  return verify_on(tidesort::from_fortran(comm), items, count, item_bytes, expected, message,
                   fields, field_count, extract, arg);
}
}
