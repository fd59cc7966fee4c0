#include "order/order.hpp"

#include <cstring>

#include "order/cuts.hpp"
#include "order/fields.hpp"
#include "order/move.hpp"
#include "sort/sort.hpp"

namespace tidesort {
namespace {

// The sort moves records: a packed key, and then a tag. The tag is the record's position among
// those that the ranks of a level hold, of which the low bits are enough to find it on its rank.
class Recorder {
 public:
  Recorder(Context& context, Route& route, std::size_t record_bytes)
      : context_(context), route_(route), size_(record_bytes) {}
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  ~Recorder() { context_.meter()->remove(kept_bytes_); }

  // A rank without memory records nothing more, but goes on sorting and tagging for the others.
  [[nodiscard]] bool has_memory() const { return has_memory_; }

  void pack(const Fields& fields, std::byte* records) {
    in_chunks(route_.count, [&](std::size_t begin, std::size_t end) {
      for (std::size_t first = begin; first < end; first += tuning::kPackItems) {
        const std::size_t last = std::min(end, first + tuning::kPackItems);
        fields.pack(first, last, records, size_);
        set_tags(records, {first, last}, first);
      }
    });
  }

  void record_level(const Level& level, std::span<const Cut> cuts, std::byte* records) {
    Route::Hop& hop = route_.hops.at(route_.levels++);
    has_memory_ = has_memory_ && reserved([&] { hop.cuts.assign(cuts.begin(), cuts.end()); });
    allocate(hop.places, level.end.mine);
    for (const Slice& share : level.shares) {
      in_chunks(share.count, [&](std::size_t begin, std::size_t end) {
        const Stretch stretch{share.offset + begin, share.offset + end};
        if (!has_memory_) return set_tags(records, stretch, share.position + begin);
        retag(records, hop.places.get(), stretch, share.position + begin);
      });
    }
    first_tag_ = static_cast<Index>(level.my_position);
  }

  void record_end(const std::byte* records) {
    if (!allocate(route_.sources, route_.sorted_count)) return;
    in_chunks(route_.sorted_count, [&](std::size_t begin, std::size_t end) {
      const std::size_t size = size_;
      const Index first = first_tag_;
      Index* sources = route_.sources.get();
      for (std::size_t at = begin; at < end; ++at)
        sources[at] = load<Index>(records + tag_offset(at, size)) - first;
    });
  }

 private:
  static std::size_t tag_offset(std::size_t record, std::size_t size) {
    return (record + 1) * size - sizeof(Index);
  }

  template <class Body>
  void in_chunks(std::size_t count, Body body) {
    Chunks(context_.pool, count, size_).each([&](auto, std::size_t begin, std::size_t end) {
      body(begin, end);
    });
  }

  bool allocate(std::unique_ptr<Index[]>& indices, std::size_t count) {
    has_memory_ = has_memory_ && reserved([&] { indices.reset(new Index[count]); });
    if (!has_memory_) return false;
    context_.meter()->add(count * sizeof(Index));
    kept_bytes_ += count * sizeof(Index);
    return true;
  }

  void set_tags(std::byte* records, Stretch stretch, std::uint64_t position) const {
    const std::size_t size = size_;
    auto tag = static_cast<Index>(position);
    for (std::size_t at = stretch.begin; at < stretch.end; ++at, ++tag)
      std::memcpy(records + tag_offset(at, size), &tag, sizeof tag);
  }

  // Notes where these records came from, and tags them with where they go.
  void retag(std::byte* records, Index* places, Stretch stretch, std::uint64_t position) const {
    const std::size_t size = size_;
    const Index first = first_tag_;
    const auto place_of = [=](std::size_t at) {
      return places + (load<Index>(records + tag_offset(at, size)) - first);
    };
    auto tag = static_cast<Index>(position);
    for (std::size_t at = stretch.begin; at < stretch.end; ++at, ++tag) {
      __builtin_prefetch(place_of(std::min(at + tuning::kPermuteAhead, stretch.end - 1)), 1);
      *place_of(at) = static_cast<Index>(at);
      std::memcpy(records + tag_offset(at, size), &tag, sizeof tag);
    }
  }

  Context& context_;
  Route& route_;
  std::size_t size_;
  Index first_tag_ = 0;  // That of the first record on this rank.
  std::size_t kept_bytes_ = 0;
  bool has_memory_ = true;
};

// Collective. Moves the cuts of the sorted records, if the caller asked for that. Weights reuse the
// sort's memory, since new pages would cost half as much again. They replace the records, unless
// the keys are still needed.
SortResult choose_cuts(Context& context, const CutRule& rule, Route& route,
                       const SortArgs& sorted) {
  if (!rule.weighted() && !rule.together()) return {};
  std::byte* delivered = sorted.out;
  if (rule.weighted()) {
    if (rule.together()) delivered = sorted.scratch + route.count * sizeof(double);
    const Items weights{reinterpret_cast<const std::byte*>(rule.weights()), route.count,
                        sizeof(double)};
    SortResult result =
        move_items(context, route, Move::deliver, weights, delivered, sorted.scratch);
    if (result.failed()) return result;
  }
  const auto* weights = reinterpret_cast<const double*>(delivered);
  return find_shift(context, rule, {sorted.output(), sorted.key, weights, route.sources.get()},
                    route.shift);
}

}  // namespace

SortResult make_order(Context& context, const OrderArgs& args, Agreement agreement, Route* route) {
  context.start();
  if (args.count > TIDESORT_MAX_ORDER_ITEMS) {
    agreement.refuse("%zu keys are too many; an order takes up to 4294967295 per rank", args.count);
  }
  const CutRule rule(args.cuts, args.count, agreement);
  const Fields fields(args.fields, args.field_count, args.count, agreement);
  SortResult result = agreement.settle(context.transport);
  if (result.failed()) return result;

  const std::size_t size = fields.words() * sizeof(Word) + sizeof(Index);
  const std::size_t held = std::max(args.count, rule.sorted_count());
  // An even number of records keeps the weights after them aligned.
  const std::size_t record_bytes = (held + held % 2) * size;
  const std::size_t scratch_size = rule.together() ? std::max(size, 2 * sizeof(double)) : size;
  const Scratch block(context, record_bytes + (rule.weighted() ? held * scratch_size : 0));
  std::byte* const records = block.data();
  context.pool.start(block.bytes());
  result = agree_on_memory(context, block, route != nullptr);
  if (result.failed()) return result;
  route->count = args.count;
  route->sorted_count = rule.sorted_count();

  Recorder recorder(context, *route, size);
  recorder.pack(fields, records);
  context.on_layout = [&recorder](auto&&... level) { recorder.record_level(level...); };
  tidesort_key packed{};
  packed.columns = fields.words();
  const SortArgs sorted{{records, args.count, size},
                        records,
                        route->sorted_count,
                        Key(&packed),
                        rule.weighted() ? records + record_bytes : nullptr};
  const double packing = context.transport.now() - context.started();
  result = sort(context, sorted);
  if (result.failed()) return result;

  const double sort_ended = context.transport.now();
  recorder.record_end(records);
  result = agree_on_memory(context, block, recorder.has_memory());
  if (!result.failed()) result = choose_cuts(context, rule, *route, sorted);
  tidesort_stats& stats = context.transport.stats;
  stats.phase_seconds[static_cast<std::size_t>(Phase::local_sort)] += packing;
  stats.phase_seconds[static_cast<std::size_t>(Phase::finish)] +=
      context.transport.now() - sort_ended;
  stats.extra_bytes = context.meter()->peak();
  return result;
}

}  // namespace tidesort
