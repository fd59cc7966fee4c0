// Strided puts and gets of blocks that lie 128 bytes apart, after Vishnu et al. (2011).
#include "probes/context.hpp"

namespace tidesort::probes {
namespace {

void time_strided(ProbeContext& context, const Pairing& pairing, bool gets, Strides strides) {
  Network& network = *context.network;
  Bytes local(strides.count * strides.stride);
  const std::span<std::byte> exposed = network.window().first(local.size());
  context.prepare(local.size());
  context.fill(gets ? exposed : local, context.rank());
  const double seconds = context.time(ProbeContext::calls_for(8 * local.size()), [&] {
    if (!pairing.active() || !pairing.starts) return;
    gets ? network.get_strided(local.data(), {pairing.partner, 0}, strides)
         : network.put_strided(local.data(), {pairing.partner, 0}, strides);
    network.complete(pairing.partner);
  });
  if (pairing.active() && pairing.starts == gets) {
    const std::span<std::byte> landed = gets ? local : exposed;
    for (std::size_t at = 0; at < landed.size(); at += strides.stride) {
      context.expect(landed.subspan(at, strides.bytes), pairing.partner, at);
      context.expect_equal(load<std::uint64_t>(&landed[at + strides.bytes]),
                           0);  // The gap is untouched.
    }
  }
  const auto moved = static_cast<double>(strides.count * strides.bytes);
  context.report(
      {gets ? "get" : "put", pairing.where, 1, "reused", strides.bytes, moved / seconds / 1e6});
}

}  // namespace

void strided(ProbeContext& context) {
  for (const Pairing& pairing : context.pairings()) {
    if (pairing.pairs > 1) continue;
    for (const std::string& operation : context.measurable({"put", "get"})) {
      for (const std::size_t bytes : {8, 16, 32, 64}) {
        time_strided(context, pairing, operation == "get", {1024, bytes, 128});
      }
    }
  }
}

}  // namespace tidesort::probes
