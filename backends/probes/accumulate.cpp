// Sums into another rank's memory, after Vishnu et al. (2011).
#include <numeric>

#include "probes/context.hpp"

namespace tidesort::probes {

void accumulate(Lab& lab) {
  Network& network = *lab.network;
  if (!network.has_messages()) throw Failure{"skipped", "OpenSHMEM has no accumulate"};
  for (const Pairing& pairing : lab.pairings()) {
    if (pairing.pairs > 1) continue;
    for (const std::size_t bytes : sizes_up_to(std::size_t{2} << 20)) {
      std::vector<std::uint64_t> terms(bytes / 8);
      std::iota(terms.begin(), terms.end(), 1);
      lab.prepare(bytes);
      std::uint64_t calls = 0;
      const double seconds = lab.time(Lab::calls_for(4 * bytes), [&] {
        ++calls;
        if (!pairing.active() || !pairing.starts) return;
        network.accumulate(terms, {pairing.partner, 0});
        network.complete(pairing.partner);
      });
      for (std::size_t at = 0; pairing.active() && !pairing.starts && at < terms.size(); ++at) {
        lab.expect_equal(load<std::uint64_t>(&network.window()[8 * at]), calls * terms[at]);
      }
      lab.report({"accumulate", pairing.where, 1, "reused", bytes, seconds * 1e6});
    }
  }
}

}  // namespace tidesort::probes
