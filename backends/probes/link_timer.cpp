#include "probes/link_timer.hpp"

#include <algorithm>
#include <cmath>

namespace tidesort::probes {
namespace {

// A simulation has no noise to average out, and no gaps between messages to fill.
constexpr std::size_t kInFlight = kSimulated ? 1 : 4;
constexpr double kMostMessages = kSimulated ? 1 : 64;
constexpr int kPings = kSimulated ? 1 : 16;
constexpr double kTrialSeconds = 0.02;
constexpr std::uint64_t kNoMoreTrials = std::numeric_limits<std::uint64_t>::max();

}  // namespace

LinkTimer::LinkTimer(ProbeContext& context)
    : context_(context), network_(*context.network), buffer_(kInFlight * kMessageBytes) {}

Reading LinkTimer::measure(int peer, const Effort& effort) {
  if (peer < context_.rank()) receive_from(peer);
  const Reading reading = send_to(peer, effort);
  if (peer > context_.rank()) receive_from(peer);
  return reading;
}

Reading LinkTimer::send_to(int peer, const Effort& effort) {
  const Transport& clock = *context_.world.transport;
  context_.fill(buffer_, context_.rank());
  round_trip(peer, 0);  // It waits for the peer, and opens the connection.
  double ping = std::numeric_limits<double>::infinity();
  for (int trip = 0; trip < kPings; ++trip) ping = std::min(ping, round_trip(peer, 0));

  const double until = clock.now() + effort.seconds;
  double rate = 0;
  for (int trial = 0; trial < effort.trials && rate < effort.rate; ++trial) {
    // The first trial has one message. Later ones have what the link moves in kTrialSeconds.
    const double messages =
        std::clamp(std::floor(rate * kTrialSeconds / kMessageBytes), 1.0, kMostMessages);
    const double seconds = round_trip(peer, static_cast<std::uint64_t>(messages));
    // A long route is not a slow one, so the round trip around the data is taken off.
    rate = std::max(rate, messages * kMessageBytes / std::max(seconds - ping, seconds / 2));
    if (clock.now() > until) break;
  }
  network_.send(std::as_bytes(std::span(&kNoMoreTrials, 1)), peer);
  return {rate, ping / 2};
}

void LinkTimer::receive_from(int peer) {
  std::fill(buffer_.begin(), buffer_.end(), std::byte{0});
  std::uint64_t most = 0;
  for (std::uint64_t messages = 0;; most = std::max(most, messages)) {
    network_.receive(std::as_writable_bytes(std::span(&messages, 1)), peer);
    if (messages == kNoMoreTrials) break;
    stream(peer, messages, false);
    network_.send({}, peer);
  }
  context_.expect(std::span(buffer_).first(std::min(most * kMessageBytes, buffer_.size())), peer);
}

// The seconds to announce so many messages, to send them, and to hear that they have arrived.
double LinkTimer::round_trip(int peer, std::uint64_t messages) {
  const double start = context_.world.transport->now();
  network_.send(std::as_bytes(std::span(&messages, 1)), peer);
  stream(peer, messages, true);
  network_.receive({}, peer);
  return context_.world.transport->now() - start;
}

void LinkTimer::stream(int peer, std::uint64_t messages, bool sends) {
  for (std::uint64_t message = 0; message < messages; ++message) {
    const std::size_t slot = message % kInFlight;
    const auto block = std::span(buffer_).subspan(slot * kMessageBytes, kMessageBytes);
    sends ? network_.start_send(block, peer) : network_.start_receive(block, peer);
    if (slot + 1 == kInFlight || message + 1 == messages) network_.complete_messages();
  }
}

}  // namespace tidesort::probes
