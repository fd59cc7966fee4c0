// Sums into another rank's memory, after Vishnu et al. (2011).
#include <numeric>

#include "probes/context.hpp"

namespace tidesort::probes {

void accumulate(ProbeContext& context) {
  Network& network = *context.network;
  if (!network.has_messages()) throw Failure{"skipped", "OpenSHMEM has no accumulate"};
  if (context.measurable({"accumulate"}).empty()) return;
  for (const Pairing& pairing : context.pairings()) {
    if (pairing.pairs > 1) continue;
    for (const std::size_t bytes : sizes_up_to(std::size_t{2} << 20)) {
      std::vector<std::uint64_t> terms(bytes / 8);
      std::iota(terms.begin(), terms.end(), 1);
      context.prepare(bytes);
      std::uint64_t calls = 0;
      const double seconds = context.time(ProbeContext::calls_for(4 * bytes), [&] {
        ++calls;
        if (!pairing.active() || !pairing.starts) return;
        network.accumulate(terms, {pairing.partner, 0});
        network.complete(pairing.partner);
      });
      for (std::size_t at = 0; pairing.active() && !pairing.starts && at < terms.size(); ++at) {
        context.expect_equal(load<std::uint64_t>(&network.window()[8 * at]), calls * terms[at],
                             pairing.partner);
      }
      context.report({"accumulate", pairing.where, 1, "reused", bytes, seconds * 1e6});
    }
  }
}

}  // namespace tidesort::probes
