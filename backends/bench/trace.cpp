#include "bench/trace.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <limits>
#include <sstream>

#include "sort/survey.hpp"

namespace tidesort::bench {
namespace {

// Beyond this many intervals, each new one extends the last, which keeps the total time right.
constexpr std::size_t kMostIntervals = 256;

double one_way_seconds(Transport& transport, int peer, bool starts, std::span<std::byte> message) {
  double best = std::numeric_limits<double>::infinity();
  for (int trip = 0; trip < 3; ++trip) {
    const double start = transport.now();
    if (starts) transport.send(peer, message);
    transport.receive(peer, message);
    if (!starts) transport.send(peer, message);
    best = std::min(best, (transport.now() - start) / 2);
  }
  return best;
}

// During a sort, a slow link is hard to tell from the links that queue behind it. So afterwards the
// first rank of each node times a long message to the next node, in a ring. The nodes take turns,
// so that none is in two transfers at once. This assumes that the nodes hold equal blocks of ranks.
std::string time_link(World& world) {
  constexpr std::size_t kBytes = std::size_t{1} << 20;
  Transport& transport = *world.transport;
  Context context(transport, {});
  const int width = take_survey(context, {{nullptr, 0, 8}, nullptr, 0, Key(nullptr)}).nodes.largest;
  const int nodes = (world.size() + width - 1) / width;
  const int node = world.rank() / width;
  const bool takes_part = nodes > 1 && world.rank() % width == 0;
  const auto turn_of = [&](int from) { return from == nodes - 1 ? 2 : from % 2; };
  const int next = (node + 1) % nodes;
  const int previous = (node + nodes - 1) % nodes;
  std::vector<std::byte> message(takes_part ? kBytes : 0);
  std::ostringstream link;
  for (int turn = 0; turn < 3; ++turn) {
    world.barrier();
    if (takes_part && turn == turn_of(previous)) {
      one_way_seconds(transport, previous * width, false, message);
    } else if (takes_part && turn == turn_of(node)) {
      link << R"(,"link":{"to":)" << next * width << R"(,"bytes":)" << kBytes << R"(,"seconds":)"
           << one_way_seconds(transport, next * width, true, message) << "}";
    }
  }
  world.barrier();
  return link.str();
}

}  // namespace

void Tracer::follow(Context& context) {
  phase_ends_.clear();
  intervals_.clear();
  context.on_phase_end = [this, inner = context.on_phase_end](const PhaseEnd& phase_end) {
    phase_ends_.push_back(phase_end);
    if (inner) inner(phase_end);
  };
  context.on_work = [this, &context, inner = context.on_work](Work kind, double units,
                                                              double began) {
    if (inner) inner(kind, units, began);
    const double seconds = context.transport.now() - began;
    if (phase_ends_.empty() && intervals_.empty() && units > 0) {
      pace_ = pace_ > 0 ? std::min(pace_, seconds / units) : seconds / units;
    }
    const double start = began - context.started();
    const bool same_phase =
        !intervals_.empty() &&
        (phase_ends_.empty() || phase_ends_.back().seconds <= intervals_.back().start);
    if (intervals_.size() >= kMostIntervals && same_phase) {
      intervals_.back().end += seconds;
    } else if (seconds > 0) {
      intervals_.push_back({start, start + seconds});
    }
  };
}

std::string Tracer::line(const World& world, const std::string& link) const {
  std::ostringstream text;
  std::string host = world.host;
  std::replace_if(
      host.begin(), host.end(), [](char c) { return c < ' ' || c == '"' || c == '\\'; }, '?');
  text << R"({"format":1,"rank":)" << world.rank() << R"(,"host":")" << host << R"(","pace":)"
       << pace_;
  text.precision(9);
  text << R"(,"phases":[)";
  for (const PhaseEnd& phase_end : phase_ends_) {
    text << (&phase_end == phase_ends_.data() ? "[\"" : ",[\"")
         << kPhaseNames.at(static_cast<std::size_t>(phase_end.phase)) << "\"," << phase_end.seconds
         << "]";
  }
  text << R"(],"work":[)";
  for (const WorkInterval& interval : intervals_) {
    text << (&interval == intervals_.data() ? "[" : ",[") << interval.start << "," << interval.end
         << "]";
  }
  text << "]" << link << "}\n";
  return text.str();
}

// Rank 0 requests one rank's line at a time, so it is never flooded and holds only one line.
std::string Tracer::write(World& world, const std::string& path) const {
  Transport& transport = *world.transport;
  std::string text = line(world, time_link(world));
  std::size_t length = text.size();
  const std::span<std::byte> length_bytes = std::as_writable_bytes(std::span(&length, 1));
  std::byte call{};
  if (world.rank() != 0) {
    transport.receive(0, {&call, 1});
    transport.send(0, length_bytes);
    transport.send(0, std::as_bytes(std::span(text)));
    return {};
  }
  std::ofstream file(path);
  file << text;
  for (int rank = 1; rank < world.size(); ++rank) {
    transport.send(rank, {&call, 1});
    transport.receive(rank, length_bytes);
    text.resize(length);
    transport.receive(rank, std::as_writable_bytes(std::span(text)));
    file << text;
  }
  file.close();
  return file ? "" : "cannot write " + path + ": " + std::strerror(errno);
}

}  // namespace tidesort::bench
