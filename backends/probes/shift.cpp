// Every rank to the next at once, after Vishnu et al. (2011).
#include "probes/context.hpp"

namespace tidesort::probes {

void shift(Lab& lab) {
  Network& network = *lab.network;
  const int next = (lab.rank() + 1) % lab.ranks();
  const int previous = (lab.rank() + lab.ranks() - 1) % lab.ranks();
  const std::string where = lab.where(0, lab.ranks() - 1);
  for (const bool sends : {true, false}) {
    if (sends && !network.has_messages()) continue;
    for (const std::size_t bytes : sizes_up_to(std::size_t{2} << 20)) {
      const std::span<std::byte> in = network.window().first(bytes);
      Bytes out(bytes);
      lab.prepare(bytes);
      lab.fill(out, lab.rank());
      const double seconds = lab.time(Lab::calls_for(bytes), [&] {
        if (sends) {
          network.start_receive(in, previous);
          network.start_send(out, next);
          network.complete_messages();
        } else {
          network.put(out, {next, 0});
          network.complete(next);
        }
      });
      lab.expect(in, previous);
      lab.report({sends ? "send" : "put", where, lab.ranks(), "reused", bytes, seconds * 1e6});
    }
  }
}

}  // namespace tidesort::probes
