// The parallel merge sort that MP-sort replaced. Each rank sorts its items. Then, for ranges of 2,
// 4, 8... ranks, the leader (the lowest rank of the range) streams in both sorted halves, merges
// them, and streams the result back. In the last round every item passes through rank 0.
#include <algorithm>
#include <array>
#include <cstring>

#include "baseline/baseline.hpp"
#include "sort/scratch.hpp"
#include "sort/survey.hpp"
#include "sort/tree.hpp"
#include "transport/mpi_call.hpp"
#include "tuning.hpp"

namespace tidesort::baseline::merge {
namespace {

constexpr int kToLeader = 20;
constexpr int kFromLeader = 21;

struct RankCounts {
  std::uint64_t in_count, out_count;
};

struct Round {
  Context& context;
  MPI_Comm comm;
  Range range;
  int middle;  // The first rank of the upper half.
  bool last;   // Only the last round gives each rank the number of items that it asked for.
  Items from;
  std::byte* to;

  [[nodiscard]] std::size_t chunk_items() const { return tuning::kMergeChunkBytes / from.size; }
  [[nodiscard]] std::size_t after(const RankCounts& counts) const {
    return last ? counts.out_count : counts.in_count;
  }
};

// The leader's stream of items from or to a range of ranks, one chunk at a time.
class Stream {
 public:
  // `all_counts` has an entry for every rank of the round's range.
  Stream(const Round& round, std::span<const RankCounts> all_counts, Range ranks, bool outward)
      : round_(round),
        all_counts_(all_counts),
        ranks_(ranks),
        outward_(outward),
        buffer_(round.context.meter()) {
    plan_chunk();
  }

  [[nodiscard]] bool ended() const { return ranks_.size() == 0; }
  // The items left in this chunk. An ended stream returns SIZE_MAX, so it never bounds a merge.
  [[nodiscard]] std::size_t ready() const {
    return ended() ? SIZE_MAX : (buffer_.size() - used_) / round_.from.size;
  }
  [[nodiscard]] const std::byte* item() const { return &buffer_[used_]; }
  std::byte* take() { return &buffer_[std::exchange(used_, used_ + round_.from.size)]; }

  void next_chunk_if_done() {
    if (ready() > 0) return;
    if (outward_) send_chunk();
    offset_ += buffer_.size();
    plan_chunk();
  }

 private:
  void plan_chunk() {
    for (; !ended(); ++ranks_.first, offset_ = 0) {
      const RankCounts& counts = all_counts_[ranks_.first - round_.range.first];
      const std::size_t bytes =
          (outward_ ? round_.after(counts) : counts.in_count) * round_.from.size;
      if (offset_ == bytes) continue;
      buffer_.resize(std::min(bytes - offset_, round_.chunk_items() * round_.from.size));
      used_ = 0;
      if (!outward_) receive_chunk();
      return;
    }
  }

  void receive_chunk() {
    if (ranks_.first == round_.range.first) {
      std::memcpy(buffer_.data(), round_.from.data + offset_, buffer_.size());
      return;
    }
    check_mpi(MPI_Recv(buffer_.data(), to_int(buffer_.size()), MPI_BYTE, ranks_.first, kToLeader,
                       round_.comm, MPI_STATUS_IGNORE));
    round_.context.transport.count_received(true);
  }

  void send_chunk() {
    if (ranks_.first == round_.range.first) {
      std::memcpy(round_.to + offset_, buffer_.data(), buffer_.size());
      return;
    }
    check_mpi(MPI_Send(buffer_.data(), to_int(buffer_.size()), MPI_BYTE, ranks_.first, kFromLeader,
                       round_.comm));
    round_.context.transport.count_sent(buffer_.size(), true);
  }

  const Round& round_;
  std::span<const RankCounts> all_counts_;
  Range ranks_;
  bool outward_;
  Table<std::byte> buffer_;
  std::size_t offset_ = 0;  // Where the chunk starts in its rank's array.
  std::size_t used_ = 0;
};

void lead(const Round& round, std::span<const RankCounts> all_counts, const Key& key) {
  Stream lower(round, all_counts, {round.range.first, round.middle}, false);
  Stream upper(round, all_counts, {round.middle, round.range.end}, false);
  Stream out(round, all_counts, round.range, true);
  while (!out.ended()) {
    // Until one of the three chunks ends, merging is local work and needs no communication.
    const std::size_t count = std::min({lower.ready(), upper.ready(), out.ready()});
    round.context.work(Work::comparison, count, [&] {
      for (std::size_t item = 0; item < count; ++item) {
        const bool take_upper =
            lower.ended() || (!upper.ended() && key.compare(upper.item(), lower.item()) < 0);
        std::memcpy(out.take(), (take_upper ? upper : lower).take(), round.from.size);
      }
    });
    for (Stream* stream : {&lower, &upper, &out}) stream->next_chunk_if_done();
  }
}

// Sends and receives at once, since the leader may need either next.
void follow(const Round& round, std::size_t bytes_after) {
  const std::size_t chunk = round.chunk_items() * round.from.size;
  Transport& transport = round.context.transport;
  std::array<MPI_Request, 2> requests{MPI_REQUEST_NULL, MPI_REQUEST_NULL};
  auto& [sending, receiving] = requests;
  std::size_t sent = 0;
  std::size_t received = 0;
  for (;;) {
    if (sending == MPI_REQUEST_NULL && sent < round.from.bytes()) {
      const std::size_t bytes = std::min(chunk, round.from.bytes() - sent);
      check_mpi(MPI_Issend(round.from.data + sent, to_int(bytes), MPI_BYTE, round.range.first,
                           kToLeader, round.comm, &sending));
      transport.count_sent(bytes, true);
      sent += bytes;
    }
    if (receiving == MPI_REQUEST_NULL && received < bytes_after) {
      const std::size_t bytes = std::min(chunk, bytes_after - received);
      check_mpi(MPI_Irecv(round.to + received, to_int(bytes), MPI_BYTE, round.range.first,
                          kFromLeader, round.comm, &receiving));
      transport.count_received(true);
      received += bytes;
    }
    if (sending == MPI_REQUEST_NULL && receiving == MPI_REQUEST_NULL) return;
    int finished = 0;
    check_mpi(MPI_Waitany(2, requests.data(), &finished, MPI_STATUS_IGNORE));
    requests.at(finished) = MPI_REQUEST_NULL;
  }
}

// A round reads `in` and writes scratch, since `in` may be too small for the rank's output.
void merge_rounds(Context& context, MPI_Comm comm, const SortArgs& args, std::byte* in,
                  std::byte* scratch) {
  Transport& transport = context.transport;
  const int rank = transport.rank();
  const int ranks = transport.size();
  const auto copy = [&](const std::byte* from, std::size_t bytes, std::byte* to) {
    if (from != to) context.work(Work::copy, bytes, [&] { std::copy_n(from, bytes, to); });
  };
  const RankCounts mine{args.in.count, args.out_count};
  Table<RankCounts> all_counts(1, mine, context.meter());
  for (std::int64_t half = 1; half < ranks; half *= 2) {
    const int first = to_int(rank / (2 * half) * (2 * half));
    if (first + half >= ranks) continue;
    const Range range{first, to_int(std::min<std::int64_t>(first + 2 * half, ranks))};
    const Round round{context,           comm,    range,  to_int(first + half),
                      2 * half >= ranks, args.in, scratch};
    if (rank == round.middle) transport.send(first, std::as_bytes(std::span(all_counts)));
    if (rank == first) {
      all_counts.resize(range.size());
      transport.receive(round.middle, std::as_writable_bytes(std::span(all_counts).subspan(half)));
      lead(round, all_counts, args.key);
    } else {
      follow(round, round.after(mine) * args.in.size);
    }
    if (!round.last) copy(scratch, args.in.bytes(), in);
  }
  copy(ranks > 1 ? scratch : in, args.output().bytes(), args.out);
}

SortResult reserve_and_run(Context& context, MPI_Comm comm, const SortArgs& args, std::byte* in) {
  const Scratch scratch(context, std::max(args.in.bytes(), args.output().bytes()));
  if (SortResult result = agree_on_memory(context, scratch); result.failed()) return result;
  comparison_sort(context, in, args.in, args.key, scratch.data());
  context.end(Phase::local_sort);
  merge_rounds(context, comm, args, in, scratch.data());
  return {};
}

}  // namespace

SortResult sort(Context& context, MPI_Comm comm, const SortArgs& args, std::byte* in,
                std::vector<std::uint64_t>* /*sent*/) {
  context.start();
  context.transport.stats.levels = 1;
  const Survey survey = take_survey(context, args);
  if (survey.result.failed()) return survey.result;
  SortResult result = reserve_and_run(context, comm, args, in);
  context.end(Phase::exchange);
  return result;
}

}  // namespace tidesort::baseline::merge
