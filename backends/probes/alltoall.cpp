// The library's all-to-all against puts in round-robin order, after Shan et al. (2011).
#include <algorithm>

#include "probes/context.hpp"

namespace tidesort::probes {

void alltoall(Lab& lab) {
  Network& network = *lab.network;
  const std::size_t ranks = lab.ranks();
  const std::size_t rank = lab.rank();
  const std::span<std::byte> window = network.window();
  const std::size_t half = window.size() / 2;
  const std::string where = lab.where(0, lab.ranks() - 1);
  for (const bool collective : {true, false}) {
    for (const std::size_t bytes :
         sizes_up_to(std::min(std::size_t{512} << 10, half / ranks), 32)) {
      const std::span<std::byte> out = window.subspan(half, ranks * bytes);
      lab.prepare(out.size());
      lab.fill(out, lab.rank());
      // Both end with a barrier: puts need it to be seen, and a collective before its next use.
      const double seconds = lab.time(Lab::calls_for(16 * out.size()), [&] {
        for (std::size_t step = 1; !collective && step <= ranks; ++step) {
          const std::size_t peer = (rank + step) % ranks;
          network.put(out.subspan(peer * bytes, bytes), {static_cast<int>(peer), rank * bytes});
        }
        collective ? network.alltoall(bytes) : network.complete_all();
        network.synchronise();
      });
      for (std::size_t peer = 0; peer < ranks; ++peer) {
        lab.expect(window.subspan(peer * bytes, bytes), static_cast<int>(peer), rank * bytes);
      }
      lab.report(
          {collective ? "collective" : "put", where, lab.ranks(), "reused", bytes, seconds * 1e6});
    }
  }
}

}  // namespace tidesort::probes
