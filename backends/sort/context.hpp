// What a sort runs in: the transport, the caller's options, its threads, and the timers.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>

#include "sort/items.hpp"
#include "sort/kept.hpp"
#include "sort/key.hpp"
#include "sort/thread_pool.hpp"
#include "transport/transport.hpp"

namespace tidesort {

enum class Phase : std::uint8_t { local_sort, splitters, layout, exchange, finish };

inline constexpr std::array kPhaseNames{"local_sort", "splitters", "layout", "exchange", "finish"};

// Kinds of local work, which a simulation charges at different rates. Their units are, in order: n
// log2 n for a vector sort of n items, one comparison, one item merged, and one byte copied.
enum class Work : std::uint8_t { vector_sort, comparison, merge, copy };

inline double sort_units(std::size_t count) {
  return static_cast<double>(count) * std::log2(static_cast<double>(count) + 1);
}

struct PhaseEnd {
  Phase phase;
  double seconds;  // From the start of the sort to this rank's end of the phase.
};

// The arrays and the key that one rank passes to a sort.
struct SortArgs {
  Items in;
  std::byte* out;
  std::size_t out_count;
  Key key;
  std::byte* scratch = nullptr;  // If not null, this serves in place of a new one.

  [[nodiscard]] Items output() const { return {out, out_count, in.size}; }
};

struct Cut;
struct Level;

class Context {
 public:
  // Called after local work, with its kind, its units of work, and the time when it began.
  using WorkHook = std::function<void(Work, double, double)>;

  Context(Transport& transport, const tidesort_options& options)
      : transport(transport), options(options), pool(options.threads) {}

  [[nodiscard]] Meter* meter() const { return &transport.meter; }

  void start() {
    transport.stats = {};
    transport.meter.restart();
    ended_ = 0;
    started_ = transport.now();
  }

  // Every rank ends the same phases in the same order.
  void end(Phase phase) {
    const double seconds = transport.now() - started_;
    const double previous = ended_ > 0 ? phase_ends_[ended_ - 1].seconds : 0;
    phase_ends_.at(ended_++) = {phase, seconds};
    transport.stats.phase_seconds[static_cast<std::size_t>(phase)] += seconds - previous;
    transport.stats.extra_bytes = transport.meter.peak();
    if (on_phase_end) on_phase_end(phase_ends_[ended_ - 1]);
  }

  [[nodiscard]] double started() const { return started_; }
  [[nodiscard]] std::span<const PhaseEnd> phase_ends() const {
    return {phase_ends_.data(), ended_};
  }

  // Runs and times local work, which does no communication.
  template <class Units, class Body>
  void work(Work kind, Units units, Body body) {
    const double began = transport.now();
    body();
    if (on_work) on_work(kind, static_cast<double>(units), began);
    transport.stats.work_seconds += transport.now() - began;
  }

  static constexpr std::size_t kMostPhaseEnds = 1 + 4 * TIDESORT_MAX_LEVELS;

  Transport& transport;
  tidesort_options options;
  std::size_t max_scratch = 0;  // The most bytes that a call may add on this rank; 0 for no limit.
  std::size_t binding_bytes = 0;  // The part of them that a binding holds for this call.
  ThreadPool pool;
  Kept kept;  // What the latest exchange of items left in scratch.
  WorkHook on_work;
  std::function<void(const PhaseEnd&)> on_phase_end;
  // Called before each exchange with the level, its cuts, and the items in the order in which they
  // leave. It may change the items' bytes outside the key. If it is set, even items that are in
  // order pass through the levels.
  std::function<void(const Level&, std::span<const Cut>, std::byte*)> on_layout;

 private:
  std::array<PhaseEnd, kMostPhaseEnds> phase_ends_{};
  std::size_t ended_ = 0;
  double started_ = 0;
};

}  // namespace tidesort
