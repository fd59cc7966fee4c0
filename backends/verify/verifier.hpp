// Checks the output of a distributed sort. It shares no code with any sort.
#pragma once

#include <cstddef>
#include <string>

#include "tidesort_types.h"
#include "verify/fold.hpp"
#include "verify/key_order.hpp"

namespace tidesort {

// One rank's output, and what is expected of it.
struct RankOutput {
  int rank;
  const std::byte* items;
  std::size_t count;
  std::size_t item_bytes;
  KeyOrder key;
  const tidesort_expectation* expected;
};

struct VerifyResult {
  tidesort_status status;
  std::string reason;
};

// Local. Each item goes through two unrelated nonlinear hashes before the sums, so changes to
// several items do not cancel out.
tidesort_digest digest_of(const std::byte* items, std::size_t count, std::size_t item_bytes);

// Collective, in one fold. The result is the same on every rank.
VerifyResult verify(const Fold& fold, const RankOutput& output);

}  // namespace tidesort
