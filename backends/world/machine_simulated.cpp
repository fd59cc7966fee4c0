// Time on a machine that SimGrid simulates. The platform gives the costs as properties of its
// hosts.
#include <algorithm>
#include <array>
#include <map>
#include <simgrid/s4u.hpp>
#include <sstream>
#include <stdexcept>
#include <string>
#include <unordered_map>

#include "world/machine.hpp"

// SimGrid 3.33 moved the network model's callbacks to the zone.
#if __has_include(<simgrid/kernel/resource/NetworkModelIntf.hpp>)
#include <simgrid/kernel/resource/NetworkModelIntf.hpp>
#define TIDESORT_CALLBACK_ON_MODEL
#endif

namespace tidesort {
namespace {

namespace s4u = simgrid::s4u;

std::string property(const std::string& name) {
  const char* value = s4u::this_actor::get_host()->get_property(name);
  if (value == nullptr) throw std::invalid_argument("the platform's hosts lack " + name);
  return value;
}

double number(const std::string& name) { return std::stod(property(name)); }

// Hosts are named node0, node1 and so on.
int node_of(const s4u::Host* host) { return std::stoi(host->get_name().substr(4)); }

// All simulated ranks share this process and run one at a time, so these are their joint totals.
std::uint64_t between_nodes = 0;
std::uint64_t between_groups = 0;

// A link interleaves packets, so a message as short as a few headers overtakes the long ones.
constexpr double kShortMessageBytes = 256;

// NICs or links, each of which handles one message at a time in each direction.
class Queues {
 public:
  // Returns the time at which the message has passed both the sender's and the receiver's queue.
  double pass(int from, int to, double now, double seconds) {
    const auto queue = [&](double& free_at) { return free_at = std::max(free_at, now) + seconds; };
    return std::max(queue(sending_[from]), queue(receiving_[to]));
  }

 private:
  std::unordered_map<int, double> sending_, receiving_;
};

// The ranks of a node share one NIC, and the nodes of a group share one link to the other groups.
// SimGrid has no queues, so the time spent waiting in them is added to a message's latency.
class QueueingDelay {
 public:
  QueueingDelay()
      : message_seconds_(number("message_s")),
        byte_seconds_(number("queued_byte_s")),
        group_nodes_(std::stoi(property("group_nodes"))),
        group_byte_seconds_(number("group_byte_s")),
        group_latency_(number("group_latency_s")) {
    std::istringstream slow(property("slow_links"));
    for (int node = 0; slow >> node;) slow >> slow_byte_seconds_[node];
  }

  double operator()(double bytes, const s4u::Host* from_host, const s4u::Host* to_host,
                    const std::vector<s4u::Link*>& route,
                    const std::unordered_set<s4u::NetZone*>& /*zones*/) {
    if (from_host == to_host) return 1;
    between_nodes += static_cast<std::uint64_t>(bytes);
    const int from = node_of(from_host);
    const int to = node_of(to_host);
    const double now = s4u::Engine::get_clock();
    double until = nics_.pass(from, to, now, message_seconds_);
    // The time that the bytes take on a healthy link is added last, here or by SimGrid.
    const double queued = bytes * byte_seconds_;
    const double healthy = queued + bytes / route.front()->get_bandwidth();
    const double sent = links_.pass(from, to, now, queued);
    if (bytes > kShortMessageBytes) until = std::max(until, sent - healthy);
    for (const auto& [node, byte_seconds] : slow_byte_seconds_) {
      if (node != from && node != to) continue;
      const int way = 2 * node + (node == from ? 0 : 1);
      until = std::max(until, slow_links_.pass(way, way, now, bytes * byte_seconds) - healthy);
    }
    if (from / group_nodes_ != to / group_nodes_) {
      between_groups += static_cast<std::uint64_t>(bytes);
      const double passed = group_links_.pass(from / group_nodes_, to / group_nodes_, now,
                                              bytes * group_byte_seconds_);
      until = std::max(until, passed) + group_latency_;
    }
    double latency = 0;
    for (const s4u::Link* link : route) latency += link->get_latency();
    return 1 + (until + queued - now) / latency;
  }

 private:
  double message_seconds_;
  double byte_seconds_;  // It is 0 where SimGrid shares out the links' bandwidth.
  int group_nodes_;
  double group_byte_seconds_, group_latency_;
  std::map<int, double> slow_byte_seconds_;
  Queues nics_, links_, slow_links_, group_links_;
};

}  // namespace

int my_group() { return node_of(s4u::this_actor::get_host()) / std::stoi(property("group_nodes")); }

std::optional<std::string> scheduler_name(int /*rank*/) { return {}; }

tidesort_network with_machine_costs(tidesort_network network) {
  if (network.message_seconds == 0) network.message_seconds = number("message_s");
  const s4u::Engine* engine = s4u::Engine::get_instance();
  const s4u::Host* neighbour = engine->host_by_name_or_null("node1");
  if (network.byte_seconds > 0 || neighbour == nullptr) return network;
  network.byte_seconds = number("queued_byte_s");
  std::vector<s4u::Link*> route;
  engine->host_by_name("node0")->route_to(neighbour, route, nullptr);
  for (const s4u::Link* link : route) {
    network.byte_seconds = std::max(network.byte_seconds, 1 / link->get_bandwidth());
  }
  return network;
}

std::uint64_t bytes_between_nodes() { return between_nodes; }

std::uint64_t bytes_between_groups() { return between_groups; }

void prepare_machine() {
  const QueueingDelay delay;
  s4u::NetZone* zone = s4u::Engine::get_instance()->get_netzone_root();
#ifdef TIDESORT_CALLBACK_ON_MODEL
  zone->get_network_model()->set_lat_factor_cb(delay);
#else
  zone->set_latency_factor_cb(delay);
#endif
}

Context::WorkHook work_hook(const Transport& /*transport*/, double slowdown) {
  const std::array unit_seconds{number("vector_sort_s"), number("comparison_s"), number("merge_s"),
                                number("copy_s")};
  return [unit_seconds, slowdown](Work kind, double units, double /*began*/) {
    const double seconds = units * unit_seconds.at(static_cast<std::size_t>(kind)) * slowdown;
    if (seconds > 0) s4u::this_actor::sleep_for(seconds);
  };
}

}  // namespace tidesort
