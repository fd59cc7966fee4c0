// Every rank sends to the next one at the same time, after Vishnu et al. (2011).
#include "probes/context.hpp"

namespace tidesort::probes {

void shift(ProbeContext& context) {
  Network& network = *context.network;
  const int next = (context.rank() + 1) % context.ranks();
  const int previous = (context.rank() + context.ranks() - 1) % context.ranks();
  const std::string where = context.where(0, context.ranks() - 1);
  for (const std::string& operation : context.measurable({"send", "put"})) {
    for (const std::size_t bytes : sizes_up_to(std::size_t{2} << 20)) {
      const std::span<std::byte> in = network.window().first(bytes);
      Bytes out(bytes);
      context.prepare(bytes);
      context.fill(out, context.rank());
      const double seconds = context.time(ProbeContext::calls_for(bytes), [&] {
        if (operation == "send") {
          network.start_receive(in, previous);
          network.start_send(out, next);
          network.complete_messages();
        } else {
          network.put(out, {next, 0});
          network.complete(next);
        }
      });
      context.expect(in, previous);
      context.report({operation, where, context.ranks(), "reused", bytes, seconds * 1e6});
    }
  }
}

}  // namespace tidesort::probes
