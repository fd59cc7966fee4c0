// Fetch-and-add on one counter of rank 0, as more ranks contend; after Vishnu et al. (2011).
#include <algorithm>

#include "probes/context.hpp"

namespace tidesort::probes {

void atomics(ProbeContext& context) {
  if (context.measurable({"fetch-and-add"}).empty()) return;
  const std::string where = context.where(0, context.ranks() - 1);
  for (int contenders = 1;; contenders = std::min(2 * contenders, context.ranks())) {
    context.prepare(8);
    // The highest ranks go first, since they are the furthest from the counter.
    const bool contends = context.rank() >= context.ranks() - contenders;
    struct Tickets {
      std::uint64_t count, sum;
    } drawn{};
    const double seconds = context.time(ProbeContext::calls_for(8), [&] {
      if (contends)
        drawn = {drawn.count + 1, drawn.sum + context.network->fetch_and_increment({0, 0})};
    });
    fold_value(context.world.fold, drawn, [](Tickets& lower, const Tickets& higher) {
      lower = {lower.count + higher.count, lower.sum + higher.sum};
    });
    // If the operation is atomic, each number from 0 up was fetched exactly once.
    context.expect_equal(drawn.sum, drawn.count * (drawn.count - 1) / 2);
    if (context.rank() == 0) {
      context.expect_equal(load<std::uint64_t>(context.network->window().data()), drawn.count);
    }
    context.report({"fetch-and-add", where, contenders, "reused", 8, seconds * 1e6});
    if (contenders == context.ranks()) return;
  }
}

}  // namespace tidesort::probes
