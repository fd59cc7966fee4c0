// The library's all-to-all against puts in round-robin order, after Shan et al. (2011).
#include <algorithm>

#include "probes/context.hpp"

namespace tidesort::probes {

void alltoall(ProbeContext& context) {
  Network& network = *context.network;
  const std::size_t ranks = context.ranks();
  const std::size_t rank = context.rank();
  const std::span<std::byte> window = network.window();
  const std::size_t half = window.size() / 2;
  const std::string where = context.where(0, context.ranks() - 1);
  for (const std::string& operation : context.measurable({"collective", "put"})) {
    const bool collective = operation == "collective";
    for (const std::size_t bytes :
         sizes_up_to(std::min(std::size_t{512} << 10, half / ranks), 32)) {
      const std::span<std::byte> out = window.subspan(half, ranks * bytes);
      context.prepare(out.size());
      context.fill(out, context.rank());
      // Both end with a barrier: puts need it to become visible, and the collective needs it before
      // its buffers are reused.
      const double seconds = context.time(ProbeContext::calls_for(16 * out.size()), [&] {
        for (std::size_t distance = 1; !collective && distance <= ranks; ++distance) {
          const std::size_t peer = (rank + distance) % ranks;
          network.put(out.subspan(peer * bytes, bytes), {static_cast<int>(peer), rank * bytes});
        }
        collective ? network.alltoall(bytes) : network.complete_all();
        network.synchronise();
      });
      for (std::size_t peer = 0; peer < ranks; ++peer) {
        context.expect(window.subspan(peer * bytes, bytes), static_cast<int>(peer), rank * bytes);
      }
      context.report({operation, where, context.ranks(), "reused", bytes, seconds * 1e6});
    }
  }
}

}  // namespace tidesort::probes
