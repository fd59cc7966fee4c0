// The bandwidth each way, and the latency, between pairs of nodes. Each node has one rank. All
// pairs of a round run at once, and then rank 0 has the suspects measured again, one at a time.
#include <algorithm>
#include <array>
#include <numeric>
#include <random>
#include <set>

#include "probes/host_list.hpp"
#include "probes/link_map.hpp"

namespace tidesort::probes {
namespace {

constexpr int kFewRounds = 8;
// With these limits, a very slow link or a congested network cannot hold the job for long.
constexpr double kRoundsSeconds = 20;
constexpr double kAloneSeconds = 20;
constexpr double kSuspectSeconds = 1.5;  // For each way of one pair.
constexpr std::size_t kMostAlone = 256;
constexpr int kNobody = -1;

// An odd number of seats. With an even number of nodes, node 0 has none.
int seats_for(int nodes) { return nodes - 1 + nodes % 2; }

// Each node's partner. In round r, the seats whose numbers add up to r are a pair, so all rounds
// together have every pair once. Nodes are seated so that the first two rounds pair neighbours,
// whose transfers share the fewest links. A large machine draws its other rounds at random.
std::vector<int> partners_in(int round, int nodes, std::uint64_t seed) {
  std::vector<int> order(nodes);
  std::iota(order.begin(), order.end(), 0);
  if (nodes > kMostNodesForAllPairs && round >= 2) {
    std::shuffle(order.begin(), order.end(), std::mt19937_64(seed * kFewRounds + round));
  }
  const int seats = seats_for(nodes);
  const auto node_at = [&](int seat) {
    const int place = seat <= seats / 2 ? std::max(0, 2 * seat - 1) : 2 * (seats - seat);
    return order[place + nodes - seats];
  };
  std::vector<int> partners(nodes, kNobody);
  for (int seat = 0; seat < seats; ++seat) {
    const int facing = (round + seats - seat) % seats;
    if (facing == seat && nodes == seats) continue;
    const int partner = facing == seat ? order[0] : node_at(facing);
    partners[node_at(seat)] = partner;
    partners[partner] = node_at(seat);
  }
  return partners;
}

class LinkSurvey {
 public:
  explicit LinkSurvey(ProbeContext& context)
      : context_(context),
        network_(*context.network),
        timer_(context),
        nodes_(context.ranks()),
        rounds_(nodes_ <= kMostNodesForAllPairs ? seats_for(nodes_) : kFewRounds) {}

  // Returns the usual rate on rank 0, in MB/s.
  double run() {
    const std::vector<Turn> turns = run_rounds();
    if (context_.rank() != 0) {
      serve(turns);
      return 0;
    }
    LinkMap map(nodes_);
    Links& links = context_.links.emplace();
    links.rounds = rounds_;
    links.hosts = host_list(collect(turns, map));
    measure_suspects(map, links);
    for (int node = 1; node < nodes_; ++node) send(Order{kNobody, 0}, node);
    map.summarise(links);
    return links.usual;
  }

 private:
  using Name = std::array<char, 256>;
  struct Turn {
    int partner;
    Reading reading;
  };
  struct Order {
    int partner;
    double usual;
  };

  std::vector<Turn> run_rounds() {
    // Below four nodes, each pair runs alone, and there are too few others to show a suspect.
    const Effort effort = nodes_ < 4
                              ? Effort{trials_alone(), kSuspectSeconds}
                              : Effort{context_.settings.batches, kRoundsSeconds / (2 * rounds_)};
    std::vector<Turn> turns;
    for (int round = 0; round < rounds_; ++round) {
      const int partner = partners_in(round, nodes_, context_.settings.seed)[context_.rank()];
      turns.push_back({partner, partner == kNobody ? Reading{} : timer_.measure(partner, effort)});
      network_.synchronise();
    }
    return turns;
  }

  // Every rank but 0 hands in its readings, and then does as rank 0 orders.
  void serve(const std::vector<Turn>& turns) {
    network_.receive({}, 0);
    Name name{};
    own_name().copy(name.data(), name.size() - 1);
    send(name, 0);
    network_.send(std::as_bytes(std::span(turns)), 0);
    for (auto order = receive<Order>(0); order.partner != kNobody; order = receive<Order>(0)) {
      send(obey(order), 0);
    }
  }

  // Rank 0 asks one node at a time, so that it is never flooded. Returns the nodes' names.
  std::vector<std::string> collect(std::vector<Turn> turns, LinkMap& map) {
    std::vector<std::string> names{own_name()};
    for (int node = 0; node < nodes_; ++node) {
      if (node > 0) {
        network_.send({}, node);
        names.emplace_back(receive<Name>(node).data());
        network_.receive(std::as_writable_bytes(std::span(turns)), node);
      }
      for (const Turn& turn : turns) {
        if (turn.partner != kNobody) map.add(node, turn.partner, turn.reading);
      }
    }
    return names;
  }

  // Slow nodes go first, since those that turn out to be sound may still be in a slow pair.
  void measure_suspects(LinkMap& map, Links& links) {
    const Transport& clock = *context_.world.transport;
    const double until = clock.now() + kAloneSeconds;
    const double usual = map.usual_rate();
    std::set<NodePair> done;
    const auto measure_all = [&](const std::vector<NodePair>& pairs) {
      for (const auto& [one, other] : pairs) {
        const NodePair pair = std::minmax(one, other);
        if (done.contains(pair)) continue;
        if (done.size() == kMostAlone || clock.now() > until) {
          ++links.not_repeated;
          continue;
        }
        done.insert(pair);
        measure_alone(pair, usual, map, links);
      }
    };
    measure_all(map.tests_of_slow_nodes(usual));
    measure_all(map.slow_pairs(usual));
  }

  void measure_alone(NodePair pair, double usual, LinkMap& map, Links& links) {
    const auto [low, high] = pair;
    send(Order{low, usual}, high);
    if (low != 0) send(Order{high, usual}, low);
    const Reading up = low == 0 ? obey({high, usual}) : receive<Reading>(low);
    const auto down = receive<Reading>(high);
    map.add(low, high, up);
    map.add(high, low, down);
    links.alone.push_back({low, high, up.rate / 1e6});
    links.alone.push_back({high, low, down.rate / 1e6});
  }

  // A suspect gets more trials than a round gave it, and is cleared by the first good one.
  Reading obey(Order order) {
    return timer_.measure(order.partner, {trials_alone(), kSuspectSeconds, 0.9 * order.usual});
  }
  [[nodiscard]] int trials_alone() const { return kSimulated ? 1 : 8 * context_.settings.batches; }

  [[nodiscard]] std::string own_name() const {
    return scheduler_name(context_.rank()).value_or(context_.world.host);
  }

  template <class T>
  void send(const T& value, int node) {
    network_.send(std::as_bytes(std::span(&value, 1)), node);
  }
  template <class T>
  T receive(int node) {
    T value{};
    network_.receive(std::as_writable_bytes(std::span(&value, 1)), node);
    return value;
  }

  ProbeContext& context_;
  Network& network_;
  LinkTimer timer_;
  int nodes_, rounds_;
};

}  // namespace

void links(ProbeContext& context) {
  if (!context.network->has_messages()) throw Failure{"skipped", "links runs over MPI only"};
  if (context.settings.nodes < context.ranks()) {
    throw Failure{"skipped", "links needs a host for each rank, but some ranks share one"};
  }
  const double usual = LinkSurvey(context).run();
  context.report(
      {"stream", "across nodes", context.ranks() / 2, "reused", LinkTimer::kMessageBytes, usual});
}

}  // namespace tidesort::probes
