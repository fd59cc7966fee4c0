#include "bench/clock.hpp"

namespace tidesort::bench {

void prepare_machine() {}

Context::WorkHook work_hook(const Transport& transport, double slowdown) {
  if (slowdown == 1) return {};
  return [&transport, slowdown](Work /*kind*/, double /*units*/, double began) {
    const double until = began + (transport.now() - began) * slowdown;
    while (transport.now() < until) {
    }
  };
}

}  // namespace tidesort::bench
