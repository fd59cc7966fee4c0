#include "tidesort.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "api/bindings.hpp"
#include "api/context.hpp"
#include "order/tight.hpp"
#include "sort/balance.hpp"
#include "sort/tree.hpp"

namespace {

// Collective. Returns null on every rank if any rank has no memory.
tidesort_context* make_context(tidesort::Communicator& communicator,
                               const tidesort_options& options) {
  MPI_Comm comm = communicator.get();
  tidesort_context* made = nullptr;
  tidesort::reserved([&] { made = new tidesort_context(std::move(communicator), options); });
  int all_made = made != nullptr ? 1 : 0;
  tidesort::check_mpi(MPI_Allreduce(MPI_IN_PLACE, &all_made, 1, MPI_INT, MPI_MIN, comm));
  if (all_made != 0) return made;
  delete made;
  return nullptr;
}

// A size that is not known stays as given, for the sort to report.
tidesort_network known_fields(const tidesort_network& given) {
  if (!tidesort::has_known_size(given)) return {given.size, 0, 0, TIDESORT_COMBINE_AUTO};
  tidesort_network known = given;
  known.size = sizeof known;
  return known;
}

}  // namespace

#define TIDESORT_QUOTE(text) #text
#define TIDESORT_VERSION_OF(major, minor, patch) \
  TIDESORT_QUOTE(major) "." TIDESORT_QUOTE(minor) "." TIDESORT_QUOTE(patch)

extern "C" {

tidesort_status tidesort_create(MPI_Comm comm, const tidesort_options* options,
                                tidesort_context** context) {
  if (context == nullptr) return TIDESORT_BAD_ARGUMENT;
  return tidesort::or_abort([&] {
    const tidesort_options chosen = options != nullptr ? *options : tidesort_options{};
    tidesort::Communicator communicator(comm, chosen.borrow_communicator != 0);
    *context = nullptr;
    if (!communicator.usable()) return TIDESORT_MPI_ERROR;
    *context = make_context(communicator, chosen);
    return *context != nullptr ? TIDESORT_OK : TIDESORT_NO_MEMORY;
  });
}

tidesort_status tidesort_create_fortran(int comm, const tidesort_options* options,
                                        tidesort_context** context) {
  return tidesort_create(tidesort::from_fortran(comm), options, context);
}

void tidesort_destroy(tidesort_context* context) { delete context; }

void tidesort_set_network(tidesort_context* context, const tidesort_network* network) {
  if (context == nullptr) return;
  context->transport.network =
      network != nullptr ? known_fields(*network) : tidesort_network{sizeof *network, 0, 0, 0};
}

void tidesort_set_max_scratch(tidesort_context* context, size_t bytes) {
  if (context != nullptr) context->max_scratch = bytes;
}

void tidesort_charge_binding(tidesort_context* context, size_t bytes) {
  if (context != nullptr) context->binding_bytes = bytes;
}

int tidesort_is_limited(tidesort_context* context) {
  if (context == nullptr) return 0;
  return tidesort::or_abort([&] {
    const int mine = context->max_scratch > 0 ? 1 : 0;
    return tidesort::Tree::of_all(context->transport).allreduce(mine, tidesort::kGreater);
  });
}

tidesort_status tidesort_sort(tidesort_context* context, void* items, size_t count,
                              size_t item_bytes, const tidesort_key* key) {
  return tidesort_sort_into(context, items, count, items, count, item_bytes, key);
}

tidesort_status tidesort_sort_into(tidesort_context* context, const void* items, size_t count,
                                   void* out, size_t out_count, size_t item_bytes,
                                   const tidesort_key* key) {
  return tidesort::run_in(context, [&](tidesort::Context& run) {
    return sort_within_limit(run, {{static_cast<const std::byte*>(items), count, item_bytes},
                                   static_cast<std::byte*>(out),
                                   out_count,
                                   tidesort::Key(key)});
  });
}

const char* tidesort_message(const tidesort_context* context) {
  return context != nullptr ? context->result.message.c_str() : tidesort::kNoCommunicator;
}

tidesort_stats tidesort_last_stats(const tidesort_context* context) {
  return context != nullptr ? context->transport.stats : tidesort_stats{};
}

void tidesort_last_network_stats(const tidesort_context* context, tidesort_network_stats* stats) {
  if (stats == nullptr || stats->size < sizeof stats->size) return;
  tidesort_network_stats known{};
  if (context != nullptr) known = context->transport.network_stats;
  known.size = std::min(stats->size, sizeof known);
  std::memcpy(stats, &known, known.size);
}

size_t tidesort_share_by_speed(tidesort_context* context, size_t count, double seconds) {
  if (context == nullptr) return count;
  return tidesort::or_abort(
      [&] { return tidesort::share_by_speed(context->transport, count, seconds).count; });
}

size_t tidesort_fortran_element_bytes(const void* descriptor) {
  // The standard puts a descriptor's address first, and the length of an element next.
  return tidesort::load<size_t>(static_cast<const std::byte*>(descriptor) + sizeof(void*));
}

const char* tidesort_version(void) { return TIDESORT_VERSION; }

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
