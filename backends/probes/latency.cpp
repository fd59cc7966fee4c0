// Times one transfer at a time, after Vishnu, ten Bruggencate and Olson (2011). The latency and
// bandwidth probes report this same measurement in different units.
#include <algorithm>

#include "probes/transfer.hpp"

namespace tidesort::probes {
namespace {

constexpr std::size_t kLongest = std::size_t{2} << 20;

// `read` turns the seconds of one transfer into the probe's value.
template <class Read>
void time_transfers(ProbeContext& context, Read read) {
  for (const Pairing& pairing : context.pairings()) {
    for (const std::string& operation : operations(context)) {
      for (const std::size_t bytes : sizes_up_to(kLongest)) {
        // A library that must register a buffer with the NIC pays for that on the buffer's first
        // use.
        const std::size_t fresh = std::min<std::size_t>(4 * kLongest / bytes, 32);
        Transfer transfer(context, pairing, operation, bytes, fresh);
        std::size_t block = 0;
        const double first =
            context.time_once(static_cast<int>(fresh), [&] { transfer.whole(block++); });
        const double again =
            context.time(ProbeContext::calls_for(bytes), [&] { transfer.whole(0); });
        transfer.check();
        for (const auto& [use, seconds] : {std::pair{"first", first}, std::pair{"reused", again}}) {
          context.report({operation, pairing.where, pairing.pairs, use, bytes,
                          read(seconds / transfer.trips(), bytes, pairing.pairs)});
        }
      }
    }
  }
}

}  // namespace

void latency(ProbeContext& context) {
  time_transfers(context, [](double seconds, std::size_t, int) { return seconds * 1e6; });
}

void bandwidth(ProbeContext& context) {
  time_transfers(context, [](double seconds, std::size_t bytes, int pairs) {
    return static_cast<double>(bytes * pairs) / seconds / 1e6;
  });
}

}  // namespace tidesort::probes
