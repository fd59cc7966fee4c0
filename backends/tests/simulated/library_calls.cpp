// Orders and selection on many simulated ranks. Usage: tidesort-test-calls ITEMS
//
// The keys are a permutation that each rank can compute, so that it checks its results alone. For
// each call, rank 0 prints the wrong results, and the most that any rank sent, received and held.
#include <algorithm>
#include <array>
#include <cinttypes>
#include <cstdio>
#include <numeric>
#include <string>
#include <vector>

#include "tidesort.h"

namespace {

using Words = std::vector<std::uint64_t>;

class Calls {
 public:
  explicit Calls(std::size_t count) : keys_(count), sorted_(count) {
    int ranks = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    total_ = count * ranks;
    std::iota(sorted_.begin(), sorted_.end(), count * rank_);
    // It is a prime above any total here.
    constexpr std::uint64_t kFactor = 2654435761;
    for (std::size_t at = 0; at < count; ++at) keys_[at] = sorted_[at] * kFactor % total_;
    tidesort_options options{};
    options.borrow_communicator = 1;
    tidesort_create(MPI_COMM_WORLD, &options, &context_);
  }
  Calls(const Calls&) = delete;
  Calls& operator=(const Calls&) = delete;
  ~Calls() { tidesort_destroy(context_); }

  void select() {
    select("median", keys_, {total_ / 2});
    select("sorted-median", sorted_, {total_ / 2});
    select("quartiles", keys_, {total_ / 4, total_ / 2, total_ / 4 * 3});
  }

  void order() {
    const std::size_t count = keys_.size();
    const tidesort_field field{sizeof field, TIDESORT_UNSIGNED, 0, 8, 0, 0, keys_.data(), 0};
    tidesort_order* order = nullptr;
    report("order", tidesort_order_create(context_, &field, 1, count, nullptr, &order), {}, {});
    Words out(count);
    report("apply",
           tidesort_order_apply(context_, order, keys_.data(), count, out.data(), count, 8), out,
           sorted_);
    report("undo", tidesort_order_undo(context_, order, out.data(), count, out.data(), count, 8),
           out, keys_);
    tidesort_order_destroy(order);
  }

 private:
  void select(const char* name, const Words& keys, const Words& places) {
    Words out(places.size());
    report(name,
           tidesort_select(context_, keys.data(), keys.size(), 8, nullptr, places.data(),
                           places.size(), out.data()),
           out, places);
  }

  void report(const char* name, tidesort_status status, const Words& found, const Words& right) {
    const tidesort_stats stats = tidesort_last_stats(context_);
    const std::array<std::uint64_t, 5> mine{status != TIDESORT_OK || found != right ? 1U : 0U,
                                            stats.messages, stats.messages_received,
                                            stats.data_messages, stats.extra_bytes};
    std::array<std::uint64_t, 5> most{};
    MPI_Reduce(mine.data(), most.data(), most.size(), MPI_UINT64_T, MPI_MAX, 0, MPI_COMM_WORLD);
    if (rank_ > 0) return;
    std::printf("call=%s wrong=%" PRIu64 " sent=%" PRIu64 " received=%" PRIu64
                " with_items=%" PRIu64 " bytes=%" PRIu64 "\n",
                name, most[0], most[1], most[2], most[3], most[4]);
  }

  Words keys_, sorted_;
  int rank_ = 0;
  std::uint64_t total_ = 0;
  tidesort_context* context_ = nullptr;
};

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  {
    Calls calls(std::stoul(argv[1]));
    calls.select();
    calls.order();
  }
  MPI_Finalize();
}
