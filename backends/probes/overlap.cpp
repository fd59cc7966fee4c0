// How much of a transfer's time overlaps with a computation that takes equally long, after Shan et
// al. (2011).
#include <algorithm>

#include "probes/transfer.hpp"
#include "world/machine.hpp"

namespace tidesort::probes {
namespace {

// The amount of work is fixed, since spinning on the clock would hide the CPU time that the library
// takes.
void compute(std::size_t additions) {
  volatile double sum = 0;
  for (std::size_t done = 0; done < additions; ++done) sum = sum + 1;
}

}  // namespace

void overlap(ProbeContext& context) {
  if (kSimulated) throw Failure{"skipped", "computing takes no simulated time"};
  constexpr std::size_t kTrialAdditions = 10000;
  const double addition_seconds =
      context.time(10, [] { compute(kTrialAdditions); }) / kTrialAdditions;
  for (const Pairing& pairing : context.pairings()) {
    if (pairing.pairs > 1) continue;
    for (const std::string& operation : operations(context)) {
      for (const std::size_t bytes : sizes_up_to(std::size_t{512} << 10)) {
        Transfer transfer(context, pairing, operation, bytes, 1);
        const int calls = std::min(ProbeContext::calls_for(bytes), 50);
        const auto with_work = [&](std::size_t additions) {
          return context.time(calls, [&] {
            transfer.start(0);
            if (pairing.active()) compute(additions);
            transfer.complete();
            transfer.acknowledge();
          });
        };
        const double moving = with_work(0);
        const auto additions = static_cast<std::size_t>(moving / addition_seconds) + 1;
        const double computing =
            context.time(calls, [&] { compute(pairing.active() ? additions : 0); });
        const double exposed = with_work(additions) - std::max(moving, computing);
        transfer.check();
        const double hidden = std::clamp(1 - exposed / std::min(moving, computing), 0.0, 1.0);
        context.report({operation, pairing.where, 1, "reused", bytes, 100 * hidden});
      }
    }
  }
}

}  // namespace tidesort::probes
