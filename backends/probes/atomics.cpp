// Fetch-and-add on one counter of rank 0, as more ranks contend; after Vishnu et al. (2011).
#include <algorithm>

#include "probes/context.hpp"

namespace tidesort::probes {

void atomics(Lab& lab) {
  const std::string where = lab.where(0, lab.ranks() - 1);
  for (int contenders = 1;; contenders = std::min(2 * contenders, lab.ranks())) {
    lab.prepare(8);
    // The highest ranks go first, since they are the furthest from the counter.
    const bool contends = lab.rank() >= lab.ranks() - contenders;
    struct Tickets {
      std::uint64_t count, sum;
    } drawn{};
    const double seconds = lab.time(Lab::calls_for(8), [&] {
      if (contends) drawn = {drawn.count + 1, drawn.sum + lab.network->fetch_and_increment({0, 0})};
    });
    fold_value(lab.world.fold, drawn, [](Tickets& lower, const Tickets& higher) {
      lower = {lower.count + higher.count, lower.sum + higher.sum};
    });
    // Each number from 0 up was drawn once.
    lab.expect_equal(drawn.sum, drawn.count * (drawn.count - 1) / 2);
    if (lab.rank() == 0) {
      lab.expect_equal(load<std::uint64_t>(lab.network->window().data()), drawn.count);
    }
    lab.report({"fetch-and-add", where, contenders, "reused", 8, seconds * 1e6});
    if (contenders == lab.ranks()) return;
  }
}

}  // namespace tidesort::probes
