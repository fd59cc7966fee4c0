#include "bench/measure.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <memory>
#include <new>

#include "bench/checks.hpp"
#include "bench/environment.hpp"
#include "bench/faults.hpp"
#include "bench/flips.hpp"
#include "bench/inputs.hpp"
#include "bench/soak.hpp"
#include "bench/trace.hpp"
#include "sort/balance.hpp"
#include "sort/scramble.hpp"
#include "verify/verifier.hpp"
#include "world/machine.hpp"

namespace tidesort::bench {
namespace {

// The time at which each phase ended, and the counts. The fold takes the maximum over all ranks.
struct Extremes {
  std::array<double, Context::kMostPhaseEnds> seconds;
  tidesort_stats counts;
  std::uint64_t combined_levels;

  void append(const Extremes& other) {
    for (std::size_t i = 0; i < seconds.size(); ++i) {
      seconds[i] = std::max(seconds[i], other.seconds[i]);
    }
    using Stats = tidesort_stats;
    for (const auto count : {&Stats::splitter_rounds, &Stats::messages, &Stats::messages_received,
                             &Stats::data_messages, &Stats::data_messages_received,
                             &Stats::bytes_sent, &Stats::extra_bytes}) {
      counts.*count = std::max(counts.*count, other.counts.*count);
    }
    combined_levels = std::max(combined_levels, other.combined_levels);
  }
};

void record_timing(const World& world, const Context& context, Measurement& result) {
  const std::span<const PhaseEnd> phase_ends = context.phase_ends();
  Extremes all{{}, context.transport.stats, context.transport.network_stats.combined_levels};
  for (std::size_t i = 0; i < phase_ends.size(); ++i) all.seconds[i] = phase_ends[i].seconds;
  fold_value(world.fold, all,
             [](Extremes& lower, const Extremes& higher) { lower.append(higher); });
  Timing timing{};
  for (std::size_t i = 0; i < phase_ends.size(); ++i) {
    std::optional<double>& phase = timing.phases.at(static_cast<std::size_t>(phase_ends[i].phase));
    phase = phase.value_or(0) + (all.seconds[i] - timing.total);
    timing.total = all.seconds[i];
  }
  result.timings.push_back(timing);
  result.counts = all.counts;
  result.combined_levels = all.combined_levels;
}

Histogram count_sizes(const World& world, const std::vector<std::uint64_t>& sent) {
  constexpr std::size_t kBins = 1024;
  using Bins = std::array<std::uint64_t, kBins>;
  std::uint64_t longest = *std::max_element(sent.begin(), sent.end());
  fold_value(world.fold, longest,
             [](auto& lower, auto higher) { lower = std::max(lower, higher); });
  const std::uint64_t width = longest / kBins + 1;
  const auto bins = std::make_unique<Bins>();
  for (const std::uint64_t items : sent) ++(*bins)[items / width];
  fold_value(world.fold, *bins, [](Bins& lower, const Bins& higher) {
    std::transform(lower.begin(), lower.end(), higher.begin(), lower.begin(), std::plus<>{});
  });
  return {width, {bins->begin(), bins->end()}};
}

constexpr int kSlowToSimulate = 1000;  // From this many ranks on, a simulation prints its progress.

void show_progress(const PhaseEnd& phase_end) {
  std::printf("tidesort-progress rank 0 ended %s at %.4f simulated seconds\n",
              kPhaseNames.at(static_cast<std::size_t>(phase_end.phase)), phase_end.seconds);
  std::fflush(stdout);
}

class SortRunner {
 public:
  SortRunner(World& world, const Point& point)
      : world_(world),
        point_(point),
        fault_(parse_fault(point)),
        counts_(counts_of(point, world.rank())),
        key_{TIDESORT_UNSIGNED, 0, 8, point.key_bytes / 8, 0, nullptr, nullptr} {
    world.transport->network = with_machine_costs(point.network);
    allocate();
  }

  void repeat(std::uint64_t seed, Measurement& result) {
    const bool first = result.timings.empty();
    const int rank = world_.rank();
    if (point_.balance && !first) rebalance();
    Point seeded = point_;
    seeded.seed = seed;
    make_input(seeded, rank, counts_, in_.data());
    const SortArgs args{{in_.data(), counts_.in_count, point_.item_bytes},
                        redistributes(point_) ? out_.data() : in_.data(),
                        counts_.out_count,
                        Key(&key_)};
    if (first) save("input", args.in);

    // The checks wrap the flips, and so see them as they would see faults of the machine.
    Transport* transport = world_.transport.get();
    std::optional<FlippingTransport> flips;
    std::optional<CheckedTransport> checks;
    const std::uint64_t draw = scramble(scramble(seed) + result.timings.size());
    if (FlippingTransport::is_due(fault_, draw)) {
      transport = &flips.emplace(*transport, point_, fault_, draw);
    }
    if (point_.checked) transport = &checks.emplace(*transport, world_, args, seed);
    // It follows the checks' own sum, so that they can place any change that the verifier sees.
    const tidesort_expectation expected{digest_of(args.in.data, args.in.count, args.in.size),
                                        counts_.out_count, point_.key_bytes, origin_bytes(point_)};
    if (flips) flips->before_sort(args);
    Context context(*transport, {point_.levels, point_.threads, 1, {}, my_group()});
    const bool slow = fault_.kind == Fault::Kind::slow && fault_.rank == rank;
    context.on_work = work_hook(*world_.transport, slow ? fault_.factor : 1);
    if (kSimulated && rank == 0 && world_.size() >= kSlowToSimulate)
      context.on_phase_end = show_progress;
    if (!point_.trace.empty()) tracer_.follow(context);
    std::vector<std::uint64_t> sent;
    const Backend& backend = world_.backends.at(point_.backend);

    world_.barrier();
    stop_if_asked(fault_, rank);
    const std::uint64_t between_nodes = bytes_between_nodes();
    const std::uint64_t between_groups = bytes_between_groups();
    const auto run = [&] {
      return backend({context, args, in_.data(), point_.message_sizes ? &sent : nullptr});
    };
    const SortResult sorted = checks ? checks->watch(context, run) : run();
    if (sorted.failed()) throw Failure{"failed", sorted.message};
    work_seconds_ = context.transport.stats.work_seconds;
    record_timing(world_, context, result);
    result.bytes_between_nodes = bytes_between_nodes() - between_nodes;
    result.bytes_between_groups = bytes_between_groups() - between_groups;

    if (first && point_.message_sizes) result.message_sizes = count_sizes(world_, sent);
    std::size_t count = args.out_count;
    if (const char* obstacle = flips ? flips->after_sort(world_, args)
                                     : corrupt(world_, point_, fault_, args.out, count)) {
      throw Failure{"skipped", "cannot inject " + point_.inject + ": " + obstacle};
    }
    const RankOutput output{rank, args.out, count, args.in.size, &key_, &expected};
    const VerifyResult verified = verify(world_.fold, output);
    if (first || verified.status != TIDESORT_OK) save("output", args.output().slice(0, count));
    if (checks) checks->conclude(output, verified);
    if (verified.status != TIDESORT_OK) throw Failure{"wrong", verified.reason};
  }

  void write_trace() {
    if (!point_.trace.empty()) fail_together(tracer_.write(world_, point_.trace));
  }

 private:
  void allocate() {
    std::string error;
    try {
      in_.resize(counts_.in_count * point_.item_bytes);
      if (redistributes(point_)) out_.resize(counts_.out_count * point_.item_bytes);
    } catch (const std::bad_alloc&) {
      error = "rank " + std::to_string(world_.rank()) + " has no memory for its " +
              std::to_string(counts_.in_count * point_.item_bytes) + " bytes of input";
    }
    fail_together(error);
  }

  // This imitates an application, whose next round starts from the shares that the last one chose.
  void rebalance() {
    const Share share = share_by_speed(*world_.transport, counts_.in_count, work_seconds_);
    counts_ = {share.count, share.count, share.first};
    in_ = std::vector<std::byte>();
    allocate();
  }

  void fail_together(const std::string& error) const {
    const std::string first = first_text(world_, error);
    if (!first.empty()) throw Failure{"failed", first};
  }

  void save(const std::string& name, Items items) const {
    if (point_.save_data.empty()) return;
    const std::string path =
        point_.save_data + "/" + name + "-" + std::to_string(world_.rank()) + ".bin";
    std::ofstream file(path, std::ios::binary);
    file.write(reinterpret_cast<const char*>(items.data),
               static_cast<std::streamsize>(items.bytes()));
    file.close();
    fail_together(file ? "" : "cannot write " + path + ": " + std::strerror(errno));
  }

  World& world_;
  const Point& point_;
  Fault fault_;
  RankCounts counts_;
  tidesort_key key_;
  std::vector<std::byte> in_, out_;
  double work_seconds_ = 0;
  Tracer tracer_;
};

void measure_sort(World& world, const Point& point, Soaker& soaker, Measurement& result) {
  SortRunner runner(world, point);
  const auto sort_once = [&](std::uint64_t seed) {
    Measurement one;
    runner.repeat(seed, one);
    return one.timings[0].total;
  };
  if (point.soak_s > 0) return soaker.run(world, point, sort_once, result);
  for (int repeat = 0; repeat < point.repeats; ++repeat) runner.repeat(point.seed, result);
  runner.write_trace();
}

void measure_probe(World& world, const Point& point, Measurement& result) {
  result.probed = probes::run_probe(world, point.probe,
                                    {.batches = point.repeats,
                                     .corrupt = point.inject == "payload",
                                     .seed = point.seed,
                                     .nodes = describe_environment(world).nodes,
                                     .link_ranks = point.link_ranks});
}

}  // namespace

void Measurement::add(const Failure& failure) {
  if (status != "wrong") {
    status = failure.status;
    reason = failure.reason;
  }
  for (const Event& event : failure.events) {
    if (events.size() < kEventsInFull) events.push_back(event);
    ++event_counts[{event.host, event.to_host}];
  }
}

Measurement measure(World& world, const Point& point, Soaker& soaker) {
  Measurement result;
  try {
    point.probe.empty() ? measure_sort(world, point, soaker, result)
                        : measure_probe(world, point, result);
  } catch (const Failure& failure) {
    result.add(failure);
  }
  return result;
}

}  // namespace tidesort::bench
