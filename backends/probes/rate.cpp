// Messages per second with 64 in flight, after Shan et al. (2011).
#include "probes/transfer.hpp"

namespace tidesort::probes {

void rate(ProbeContext& context) {
  constexpr std::size_t kWindow = 64;
  for (const Pairing& pairing : context.pairings()) {
    for (const std::string& operation : operations(context)) {
      for (const std::size_t bytes : sizes_up_to(std::size_t{128} << 10)) {
        Transfer transfer(context, pairing, operation, bytes, kWindow);
        const double seconds = context.time(ProbeContext::calls_for(8 * kWindow * bytes), [&] {
          for (std::size_t block = 0; block < kWindow; ++block) transfer.start(block);
          transfer.complete();
          transfer.acknowledge();
        });
        transfer.check();
        const auto messages = static_cast<double>(kWindow * pairing.pairs);
        context.report(
            {operation, pairing.where, pairing.pairs, "reused", bytes, messages / seconds / 1e6});
      }
    }
  }
}

}  // namespace tidesort::probes
