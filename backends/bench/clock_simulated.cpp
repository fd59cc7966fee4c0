// Time on a machine that SimGrid simulates. The platform gives the costs as properties of its
// hosts; docs/simulation.md explains the model.
#include <algorithm>
#include <array>
#include <simgrid/s4u.hpp>
#include <stdexcept>
#include <string>
#include <unordered_map>

#include "bench/clock.hpp"

// SimGrid 3.33 moved the network model's callbacks to the zone.
#if __has_include(<simgrid/kernel/resource/NetworkModelIntf.hpp>)
#include <simgrid/kernel/resource/NetworkModelIntf.hpp>
#define TIDESORT_CALLBACK_ON_MODEL
#endif

namespace tidesort::bench {
namespace {

namespace s4u = simgrid::s4u;

double seconds_for(const std::string& property) {
  const char* value = s4u::this_actor::get_host()->get_property(property);
  if (value == nullptr) throw std::invalid_argument("the platform's hosts lack " + property);
  return std::stod(value);
}

// The ranks of a node share one network card, which handles one message at a time each way. SimGrid
// has no such queue, so the wait in it is added to the message's latency.
class Cards {
 public:
  explicit Cards(double message_seconds) : message_seconds_(message_seconds) {}

  double operator()(double /*bytes*/, const s4u::Host* from, const s4u::Host* to,
                    const std::vector<s4u::Link*>& route,
                    const std::unordered_set<s4u::NetZone*>& /*zones*/) {
    if (from == to) return 1;
    const double now = s4u::Engine::get_clock();
    const auto queue = [&](double& free_at) {
      return free_at = std::max(free_at, now) + message_seconds_;
    };
    const double wait = std::max(queue(sending_[from]), queue(receiving_[to])) - now;
    double latency = 0;
    for (const s4u::Link* link : route) latency += link->get_latency();
    return 1 + wait / latency;
  }

 private:
  double message_seconds_;
  std::unordered_map<const s4u::Host*, double> sending_, receiving_;
};

}  // namespace

void prepare_machine() {
  const Cards cards(seconds_for("message_s"));
  s4u::NetZone* zone = s4u::Engine::get_instance()->get_netzone_root();
#ifdef TIDESORT_CALLBACK_ON_MODEL
  zone->get_network_model()->set_lat_factor_cb(cards);
#else
  zone->set_latency_factor_cb(cards);
#endif
}

Context::WorkHook work_hook(const Transport& /*transport*/, double slowdown) {
  const std::array unit_seconds{seconds_for("vector_sort_s"), seconds_for("comparison_s"),
                                seconds_for("merge_s"), seconds_for("copy_s")};
  return [unit_seconds, slowdown](Work kind, double units, double /*began*/) {
    const double seconds = units * unit_seconds.at(static_cast<std::size_t>(kind)) * slowdown;
    if (seconds > 0) s4u::this_actor::sleep_for(seconds);
  };
}

}  // namespace tidesort::bench
