// What a caller's context holds.
#pragma once

#include <cstdint>
#include <memory>
#include <utility>

#include "api/boundary.hpp"
#include "sort/context.hpp"
#include "tidesort.h"
#include "transport/mpi.hpp"

struct tidesort_context {
  tidesort_context(tidesort::Communicator&& communicator, const tidesort_options& options)
      : options(tidesort::within_thread_level(options)),
        transport(communicator.get()),
        communicator(std::move(communicator)) {}

  tidesort_options options;
  std::size_t max_scratch = 0;
  std::size_t binding_bytes = 0;  // For the next call only.
  tidesort::MpiTransport transport;
  tidesort::SortResult result;
  // The number of orders made so far. Orders share it, which tells whose they are.
  std::shared_ptr<std::uint64_t> orders = std::make_shared<std::uint64_t>();
  tidesort::Communicator communicator;  // Last, so that it is taken only once nothing can throw.
};

namespace tidesort {

// Runs one collective call, and keeps its result for tidesort_message.
template <class Call>
tidesort_status run_in(tidesort_context* context, Call call) noexcept {
  if (context == nullptr) return TIDESORT_BAD_ARGUMENT;
  return or_abort([&] {
    Context run(context->transport, context->options);
    run.max_scratch = context->max_scratch;
    run.binding_bytes = std::exchange(context->binding_bytes, 0);
    context->result = call(run);
    return context->result.status;
  });
}

}  // namespace tidesort
