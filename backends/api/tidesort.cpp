#include "tidesort.h"

#include <memory>
#include <optional>

#include "api/boundary.hpp"
#include "sort/balance.hpp"
#include "sort/sort.hpp"
#include "transport/mpi.hpp"

struct tidesort_context {
  tidesort_context(MPI_Comm comm, const tidesort_options& options)
      : options(options), communicator(comm, options.borrow_communicator != 0) {
    if (communicator.usable()) transport.emplace(communicator.get());
  }

  tidesort_options options;
  tidesort::Communicator communicator;
  std::optional<tidesort::MpiTransport> transport;
  tidesort::SortResult result;
};

#define TIDESORT_QUOTE(text) #text
#define TIDESORT_VERSION_OF(major, minor, patch) \
  TIDESORT_QUOTE(major) "." TIDESORT_QUOTE(minor) "." TIDESORT_QUOTE(patch)

extern "C" {

tidesort_status tidesort_create(MPI_Comm comm, const tidesort_options* options,
                                tidesort_context** context) {
  if (context == nullptr) return TIDESORT_BAD_ARGUMENT;
  return tidesort::or_abort([&] {
    auto made = std::make_unique<tidesort_context>(
        comm, options != nullptr ? *options : tidesort_options{});
    *context = made->transport ? made.release() : nullptr;
    return *context != nullptr ? TIDESORT_OK : TIDESORT_MPI_ERROR;
  });
}

tidesort_status tidesort_create_fortran(int comm, const tidesort_options* options,
                                        tidesort_context** context) {
  return tidesort_create(tidesort::mpi_is_running() ? MPI_Comm_f2c(comm) : MPI_COMM_NULL, options,
                         context);
}

void tidesort_destroy(tidesort_context* context) { delete context; }

tidesort_status tidesort_sort(tidesort_context* context, void* items, size_t count,
                              size_t item_bytes, const tidesort_key* key) {
  return tidesort_sort_into(context, items, count, items, count, item_bytes, key);
}

tidesort_status tidesort_sort_into(tidesort_context* context, const void* items, size_t count,
                                   void* out, size_t out_count, size_t item_bytes,
                                   const tidesort_key* key) {
  if (context == nullptr) return TIDESORT_BAD_ARGUMENT;
  return tidesort::or_abort([&] {
    tidesort::Context run(*context->transport, context->options);
    context->result =
        tidesort::sort(run, {{static_cast<const std::byte*>(items), count, item_bytes},
                             static_cast<std::byte*>(out),
                             out_count,
                             tidesort::Key(key)});
    return context->result.status;
  });
}

const char* tidesort_message(const tidesort_context* context) {
  return context != nullptr ? context->result.message.c_str() : tidesort::kNoCommunicator;
}

tidesort_stats tidesort_last_stats(const tidesort_context* context) {
  return context != nullptr ? context->transport->stats : tidesort_stats{};
}

size_t tidesort_share_by_speed(tidesort_context* context, size_t count, double seconds) {
  if (context == nullptr) return count;
  return tidesort::or_abort(
      [&] { return tidesort::share_by_speed(*context->transport, count, seconds).count; });
}

const char* tidesort_built_with(void) {
#if defined(OPEN_MPI)
  return "Open MPI " TIDESORT_VERSION_OF(OMPI_MAJOR_VERSION, OMPI_MINOR_VERSION,
                                         OMPI_RELEASE_VERSION);
#elif defined(MPICH_VERSION)
  return "MPICH " MPICH_VERSION;
#else
  return "MPI " TIDESORT_VERSION_OF(MPI_VERSION, MPI_SUBVERSION, 0);
#endif
}
}
