// MP-sort as published: the five phases of Feng, Straka, Di Matteo and Croft (2015), with the
// collectives of their section 3.1. Splitter q is where the output of rank q ends.
//
// Upstream's version 0.1.19 also bisects the range of the keys, solves the paper's Algorithm 3, and
// sorts twice with a merge sort. It differs from this in the following ways:
// - It calls back for both keys of a comparison, and does not promise stability.
// - It gathers every rank's least and greatest key, where this uses one reduction.
// - A round of its bisection has two reductions, without the paper's third that detects the end.
// - Its layout takes five all-to-alls, where this takes three.
// - It has separate paths for a sparse exchange and for small inputs.
// - Its time includes barriers between the phases, and a sum of all bytes before and after.
#include <algorithm>
#include <array>
#include <bit>
#include <climits>
#include <numeric>

#include "baseline/baseline.hpp"
#include "sort/scratch.hpp"
#include "sort/survey.hpp"
#include "sort/tree.hpp"
#include "transport/mpi_call.hpp"

namespace tidesort::baseline::paper {
namespace {

using Count = std::uint64_t;

// Arithmetic on keys, as unsigned integers of `words` words.
struct Arithmetic {
  std::size_t words;

  [[nodiscard]] bool less(const Word* a, const Word* b) const {
    for (std::size_t word = words; word-- > 0;) {
      if (a[word] != b[word]) return a[word] < b[word];
    }
    return false;
  }

  void midpoint(const Word* low, const Word* high, Word* out) const {
    Word carry = 0;
    for (std::size_t word = 0; word < words; ++word) {
      const Word sum = low[word] + high[word];
      out[word] = sum + carry;
      carry = sum < low[word] || out[word] < sum ? 1 : 0;
    }
    for (std::size_t word = words; word-- > 0;) {
      out[word] = (out[word] >> 1) | (std::exchange(carry, out[word] & 1) << 63);
    }
  }

  void successor(const Word* value, Word* out) const {
    std::copy_n(value, words, out);
    for (std::size_t word = 0; word < words && ++out[word] == 0;) ++word;
  }
};

class PaperSort {
 public:
  PaperSort(Context& context, MPI_Comm comm, const SortArgs& args)
      : context_(context),
        comm_(comm),
        job_(args),
        ranks_(context.transport.size()),
        number_{args.key.words()},
        ends_(ranks_, context.meter()),
        below_(ranks_, context.meter()),
        up_to_(ranks_, context.meter()),
        cuts_(ranks_, context.meter()) {}

  // FindEdges: bisects the range of the keys for all splitters at once.
  void find_edges() {
    const Count out_count = job_.out_count;
    check_mpi(MPI_Allgather(&out_count, 1, MPI_UINT64_T, ends_.data(), 1, MPI_UINT64_T, comm_));
    count_reduction(sizeof(Count) * ranks_);
    std::partial_sum(ends_.begin(), ends_.end(), ends_.begin());

    const std::size_t words = number_.words;
    Table<Word> low(ranks_ * words, context_.meter());
    Table<Word> high(ranks_ * words, context_.meter());
    Table<Word> edges(ranks_ * words, context_.meter());
    Table<Count> all_below(ranks_, context_.meter());
    Table<Count> all_up_to(ranks_, context_.meter());
    start_from_key_range(low, high);
    for (int done = 0; done == 0;) {
      ++context_.transport.stats.splitter_rounds;
      for (std::size_t at = 0; at < edges.size(); at += words) {
        number_.midpoint(&low[at], &high[at], &edges[at]);
      }
      count_around(edges);
      sum_over_ranks(below_, all_below);
      sum_over_ranks(up_to_, all_up_to);
      done = 1;
      for (std::size_t q = 0, at = 0; q < ranks_; ++q, at += words) {
        if (all_below[q] <= ends_[q] && ends_[q] <= all_up_to[q]) continue;
        done = 0;
        if (all_up_to[q] < ends_[q]) {
          number_.successor(&edges[at], &low[at]);
        } else {
          std::copy_n(&edges[at], words, &high[at]);
        }
      }
      check_mpi(MPI_Allreduce(MPI_IN_PLACE, &done, 1, MPI_INT, MPI_LAND, comm_));
      count_reduction(sizeof done);
    }
  }

  // SolveLayout, Algorithm 3: rank q assigns the items that equal splitter q, lower ranks first.
  void solve_layout() {
    Table<Count> bounds(2 * ranks_, context_.meter());
    Table<Count> row(2 * ranks_, context_.meter());
    for (std::size_t q = 0; q < ranks_; ++q) {
      bounds[2 * q] = below_[q];
      bounds[2 * q + 1] = up_to_[q];
    }
    transpose(bounds, row, MPI_UINT64_T);
    Count missing = ends_[context_.transport.rank()];
    for (std::size_t p = 0; p < ranks_; ++p) missing -= row[2 * p];
    for (std::size_t p = 0; p < ranks_; ++p) {
      const Count ties = std::min(row[2 * p + 1] - row[2 * p], missing);
      below_[p] = row[2 * p] + ties;
      missing -= ties;
    }
    transpose(below_, cuts_, MPI_UINT64_T);
  }

  void exchange(std::byte* to, std::vector<std::uint64_t>* sent) {
    Table<int> send_counts(ranks_, context_.meter());
    Table<int> send_starts(ranks_, context_.meter());
    Table<int> counts(ranks_, context_.meter());
    Table<int> starts(ranks_, context_.meter());
    for (std::size_t q = 0; q < ranks_; ++q) {
      send_starts[q] = to_int(q > 0 ? cuts_[q - 1] : 0);
      send_counts[q] = to_int(cuts_[q]) - send_starts[q];
    }
    transpose(send_counts, counts, MPI_INT);
    std::exclusive_scan(counts.begin(), counts.end(), starts.begin(), 0);

    MPI_Datatype item = MPI_DATATYPE_NULL;
    check_mpi(MPI_Type_contiguous(to_int(job_.in.size), MPI_BYTE, &item));
    check_mpi(MPI_Type_commit(&item));
    // Some libraries refuse a null buffer even where there is nothing in it.
    std::array<std::byte, 2> nothing{};
    check_mpi(MPI_Alltoallv(job_.in.count > 0 ? job_.in.data : nothing.data(), send_counts.data(),
                            send_starts.data(), item, job_.out_count > 0 ? to : &nothing[1],
                            counts.data(), starts.data(), item, comm_));
    check_mpi(MPI_Type_free(&item));
    count(ranks_ - 1, (job_.in.count - send_counts[context_.transport.rank()]) * job_.in.size);
    context_.transport.stats.data_messages += ranks_ - 1;
    context_.transport.stats.data_messages_received += ranks_ - 1;
    if (sent != nullptr) sent->assign(send_counts.begin(), send_counts.end());
  }

 private:
  void start_from_key_range(Table<Word>& low, Table<Word>& high) {
    struct Extent {
      bool any;
      KeyWords low, high;
    };
    Extent all{job_.in.count > 0, {}, {}};
    if (all.any) {
      job_.key.all_words(job_.in[0], all.low.data());
      job_.key.all_words(job_.in[job_.in.count - 1], all.high.data());
    }
    all = Tree::of_all(context_.transport).allreduce(all, [&](Extent a, const Extent& b) {
      if (!a.any || !b.any) return a.any ? a : b;
      if (number_.less(b.low.data(), a.low.data())) a.low = b.low;
      if (number_.less(a.high.data(), b.high.data())) a.high = b.high;
      return a;
    });
    for (std::size_t at = 0; at < low.size(); at += number_.words) {
      std::copy_n(all.low.begin(), number_.words, &low[at]);
      std::copy_n(all.high.begin(), number_.words, &high[at]);
    }
  }

  // The paper's C1 and C2: how many of this rank's keys are below each edge, and how many up to it.
  void count_around(const Table<Word>& edges) {
    const Items items = job_.in;
    context_.work(Work::comparison, 2 * ranks_ * std::bit_width(items.count), [&] {
      for (std::size_t q = 0; q < ranks_; ++q) {
        const auto order = [&](std::size_t index) {
          return job_.key.compare(items[index], &edges[q * number_.words]);
        };
        below_[q] = first_failing(0, items.count, [&](auto index) { return order(index) < 0; });
        const bool tied = below_[q] < items.count && order(below_[q]) == 0;
        up_to_[q] = first_failing(below_[q], tied ? items.count : below_[q],
                                  [&](auto index) { return order(index) <= 0; });
      }
    });
  }

  void sum_over_ranks(const Table<Count>& mine, Table<Count>& all) {
    check_mpi(MPI_Allreduce(mine.data(), all.data(), to_int(ranks_), MPI_UINT64_T, MPI_SUM, comm_));
    count_reduction(sizeof(Count) * ranks_);
  }

  template <class T>
  void transpose(const Table<T>& from, Table<T>& to, MPI_Datatype type) {
    const std::size_t each = from.size() / ranks_;
    check_mpi(MPI_Alltoall(from.data(), to_int(each), type, to.data(), to_int(each), type, comm_));
    count(ranks_ - 1, (ranks_ - 1) * each * sizeof(T));
  }

  void count_reduction(std::size_t bytes) {
    const std::size_t rounds = std::bit_width(ranks_ - 1);
    count(rounds, rounds * bytes);
  }

  void count(std::size_t messages, std::size_t bytes) {
    tidesort_stats& stats = context_.transport.stats;
    stats.messages += messages;
    stats.messages_received += messages;
    stats.bytes_sent += bytes;
  }

  Context& context_;
  MPI_Comm comm_;
  const SortArgs& job_;
  std::size_t ranks_;
  Arithmetic number_;
  Table<Count> ends_, below_, up_to_, cuts_;
};

SortResult reserve_and_run(Context& context, MPI_Comm comm, const SortArgs& args, std::byte* in,
                           std::vector<std::uint64_t>* sent) {
  const Scratch scratch(context, std::max(args.in.bytes(), args.output().bytes()));
  if (SortResult result = agree_on_memory(context, scratch); result.failed()) return result;
  PaperSort phases(context, comm, args);
  comparison_sort(context, in, args.in, args.key, scratch.data());
  context.end(Phase::local_sort);
  phases.find_edges();
  context.end(Phase::splitters);
  phases.solve_layout();
  context.end(Phase::layout);
  phases.exchange(scratch.data(), sent);
  context.work(Work::copy, args.output().bytes(),
               [&] { std::copy_n(scratch.data(), args.output().bytes(), args.out); });
  context.end(Phase::exchange);
  comparison_sort(context, args.out, args.output(), args.key, scratch.data());
  return {};
}

}  // namespace

SortResult sort(Context& context, MPI_Comm comm, const SortArgs& args, std::byte* in,
                std::vector<std::uint64_t>* sent) {
  context.start();
  context.transport.stats.levels = 1;
  const Survey survey = take_survey(context, args);
  if (survey.result.failed()) return survey.result;
  if (survey.most > INT_MAX) {
    return {TIDESORT_BAD_ARGUMENT, "a rank has " + std::to_string(survey.most) +
                                       " items; MPI_Alltoallv counts to 2147483647"};
  }
  SortResult result = reserve_and_run(context, comm, args, in, sent);
  context.end(Phase::finish);
  return result;
}

}  // namespace tidesort::baseline::paper
