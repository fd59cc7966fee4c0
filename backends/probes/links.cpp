// The bandwidth each way, and the latency, between pairs of nodes. All pairs of a round run at
// once, and then rank 0 has the suspects measured again, one at a time. A node with several NICs
// has a rank for each. Its ranks take turns, so that none is slowed by another.
#include <algorithm>
#include <array>
#include <numeric>
#include <random>
#include <set>

#include "probes/host_list.hpp"
#include "probes/link_map.hpp"
#include "world/events.hpp"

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
std::vector<int> partners_in(int round, int nodes, bool all_pairs, std::uint64_t seed) {
  std::vector<int> order(nodes);
  std::iota(order.begin(), order.end(), 0);
  if (!all_pairs && round >= 2) {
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

// Collective. Whether each node has `per_node` consecutive ranks.
bool fills_nodes(const ProbeContext& context, int per_node) {
  struct Stretch {
    std::uint64_t first_host, last_host;
    int first_rank;
    bool fills;
  };
  const std::uint64_t host = context.world.transport->host;
  Stretch all{host, host, context.rank(), context.settings.nodes * per_node == context.ranks()};
  fold_value(context.world.fold, all, [&](Stretch& lower, const Stretch& higher) {
    const bool same_host = lower.last_host == higher.first_host;
    lower.fills = lower.fills && higher.fills && same_host == (higher.first_rank % per_node != 0);
    lower.last_host = higher.last_host;
  });
  return all.fills;
}

class LinkProbe {
 public:
  explicit LinkProbe(ProbeContext& context)
      : context_(context),
        network_(*context.network),
        timer_(context),
        ranks_(context.ranks()),
        per_node_(context.settings.link_ranks),
        nodes_(ranks_ / per_node_),
        all_pairs_(ranks_ <= kMostRanksForAllPairs),
        rounds_(all_pairs_ ? seats_for(nodes_) * per_node_ : kFewRounds) {}

  // Returns the usual rate on rank 0, in MB/s.
  double run() {
    const std::vector<Turn> turns = run_rounds();
    if (context_.rank() != 0) {
      serve(turns);
      return 0;
    }
    LinkMap map(ranks_, per_node_);
    Links& links = context_.links.emplace();
    links.rounds = rounds_;
    links.hosts = host_list(collect(turns, map));
    measure_suspects(map, links);
    for (int rank = 1; rank < ranks_; ++rank) send(Order{kNobody, 0}, rank);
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
    // Below four ranks, each pair runs alone, and there are too few others to show a suspect.
    const double seconds = kRoundsSeconds / (2 * rounds_ * per_node_);
    const Effort effort = ranks_ < 4 ? Effort{trials_alone(), kSuspectSeconds}
                                     : Effort{context_.settings.batches, seconds};
    std::vector<Turn> turns;
    for (int round = 0; round < rounds_; ++round) {
      Turn& mine = turns.emplace_back(Turn{partner_in(round), {}});
      for (int turn = 0; turn < per_node_; ++turn) {
        const int lower = std::min(context_.rank(), mine.partner);
        if (mine.partner != kNobody && lower % per_node_ == turn) {
          mine.reading = timer_.measure(mine.partner, effort);
        }
        network_.synchronise();
      }
    }
    return turns;
  }

  // The lower node's rank k meets the higher one's rank k + shift, and the shift changes with the
  // rounds. So even two nodes give a slow NIC several partners.
  [[nodiscard]] int partner_in(int round) const {
    const int node = context_.rank() / per_node_;
    const int other = partners_in(round, nodes_, all_pairs_, context_.settings.seed)[node];
    if (other == kNobody) return kNobody;
    const int shift = (all_pairs_ ? round / seats_for(nodes_) : round) % per_node_;
    return other * per_node_ +
           (context_.rank() + (node < other ? shift : per_node_ - shift)) % per_node_;
  }

  // Every rank but 0 hands in its readings, and then does as rank 0 orders.
  void serve(const std::vector<Turn>& turns) {
    network_.receive({}, 0);
    Name name{};
    node_name(context_.world).copy(name.data(), name.size() - 1);
    send(name, 0);
    network_.send(std::as_bytes(std::span(turns)), 0);
    for (auto order = receive<Order>(0); order.partner != kNobody; order = receive<Order>(0)) {
      send(obey(order), 0);
    }
  }

  // Rank 0 asks one rank at a time, so that it is never flooded. Returns the nodes' names.
  std::vector<std::string> collect(std::vector<Turn> turns, LinkMap& map) {
    std::vector<std::string> names{node_name(context_.world)};
    for (int rank = 0; rank < ranks_; ++rank) {
      if (rank > 0) {
        network_.send({}, rank);
        const auto name = receive<Name>(rank);
        if (rank % per_node_ == 0) names.emplace_back(name.data());
        network_.receive(std::as_writable_bytes(std::span(turns)), rank);
      }
      for (const Turn& turn : turns) {
        if (turn.partner != kNobody) map.add(rank, turn.partner, turn.reading);
      }
    }
    return names;
  }

  // Slow ranks go first, since those that turn out to be sound may still be in a slow pair.
  void measure_suspects(LinkMap& map, Links& links) {
    const Transport& clock = *context_.world.transport;
    const double until = clock.now() + kAloneSeconds;
    const double usual = map.usual_rate();
    std::set<RankPair> done;
    const auto measure_all = [&](const std::vector<RankPair>& pairs) {
      for (const auto& [one, other] : pairs) {
        const RankPair pair = std::minmax(one, other);
        if (done.contains(pair)) continue;
        if (done.size() == kMostAlone || clock.now() > until) {
          ++links.not_repeated;
          continue;
        }
        done.insert(pair);
        measure_alone(pair, usual, map, links);
      }
    };
    measure_all(map.tests_of_slow_ranks(usual));
    measure_all(map.slow_pairs(usual));
  }

  void measure_alone(RankPair pair, double usual, LinkMap& map, Links& links) {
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

  template <class T>
  void send(const T& value, int rank) {
    network_.send(std::as_bytes(std::span(&value, 1)), rank);
  }
  template <class T>
  T receive(int rank) {
    T value{};
    network_.receive(std::as_writable_bytes(std::span(&value, 1)), rank);
    return value;
  }

  ProbeContext& context_;
  Network& network_;
  LinkTimer timer_;
  int ranks_, per_node_, nodes_;
  bool all_pairs_;
  int rounds_;
};

}  // namespace

void links(ProbeContext& context) {
  if (!context.network->has_messages()) throw Failure{"skipped", "links runs over MPI only"};
  const int per_node = context.settings.link_ranks;
  if (context.settings.nodes < 2 || !fills_nodes(context, per_node)) {
    throw Failure{"skipped", per_node == 1
                                 ? "links needs a host for each rank, but some ranks share one"
                                 : "links needs 2 hosts or more, each with " +
                                       std::to_string(per_node) + " consecutive ranks"};
  }
  if (!kSimulated) context.network->watch_links(node_name(context.world), true);
  const double usual = LinkProbe(context).run();
  context.network->synchronise();  // Until all are done, a rank must answer the others' watch.
  context.report({"stream", "across nodes", context.settings.nodes / 2, "reused",
                  LinkTimer::kMessageBytes, usual});
}

}  // namespace tidesort::probes
