#include "order/move.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <functional>

#include "order/limit.hpp"
#include "order/returns.hpp"
#include "order/shifter.hpp"
#include "sort/delivery.hpp"
#include "sort/layout.hpp"

namespace tidesort {
namespace {

// Scatters: item i goes to place indices[i]. Or gathers: it comes from there.
template <bool kScatter, class Size>
void permute_part(const std::byte* from, Size size, const Index* indices, Stretch part,
                  std::byte* to) {
  for (std::size_t at = part.begin; at < part.end; ++at) {
    const std::size_t ahead = indices[std::min(at + tuning::kPermuteAhead, part.end - 1)];
    const std::size_t index = indices[at];
    __builtin_prefetch((kScatter ? to : from) + ahead * size, kScatter ? 1 : 0);
    std::memcpy(to + (kScatter ? index : at) * size, from + (kScatter ? at : index) * size, size);
  }
}

template <bool kScatter>
void permute(Context& context, Items from, const Index* indices, std::byte* to) {
  context.work(Work::copy, from.bytes(), [&] {
    Chunks(context.pool, from.count, from.size).each([&](auto, std::size_t begin, std::size_t end) {
      with_size(from.size, [&](auto size) {
        permute_part<kScatter>(from.data, size, indices, {begin, end}, to);
      });
    });
  });
}

// The passes of a move: two for each level, and then the gather and the shift.
std::size_t passes_of(const Route& route, Move move) {
  return 2 * route.levels + (move == Move::deliver ? 0 : route.shifts() ? 2 : 1);
}

// The items that this rank has after so many passes.
std::size_t count_after(const Route& route, Move move, std::size_t pass) {
  const std::size_t passes = passes_of(route, move);
  if (move == Move::undo) pass = passes - pass;
  return pass == passes ? route.out_count() : pass < 2 ? route.count : route.sorted_count;
}

// Each pass of a move writes all items from one array to another, so two arrays take turns. The
// output is one of them if it has room. Otherwise scratch holds both.
class Turns {
 public:
  Turns(const Route& route, Move move, Items in, std::byte* out)
      : route_(route), move_(move), items_(in), out_(out), passes_(passes_of(route, move)) {
    for (std::size_t pass = 1; pass <= passes_; ++pass) {
      bytes_[pass % 2] = std::max(bytes_[pass % 2], count_after(route, move, pass) * in.size);
    }
    const std::size_t out_bytes = count_after(route, move, passes_) * in.size;
    const bool overlaps =
        std::less<>{}(in.data, out + out_bytes) && std::less<>{}(out, in[in.count]);
    for (const std::size_t turn : {passes_ % 2, 1 - passes_ % 2}) {
      if (bytes_[turn] > out_bytes || (turn == 1 && overlaps)) continue;
      turn_of_out_ = turn;
      bytes_[turn] = 0;
      break;
    }
  }

  [[nodiscard]] std::size_t scratch_bytes() const { return bytes_[0] + bytes_[1]; }
  void use(std::byte* scratch) { scratch_ = scratch; }

  // Calls write(from, to).
  template <class Write>
  void pass(Write write) {
    const std::size_t turn = ++done_ % 2;
    const bool to_out = turn == turn_of_out_ || (done_ == passes_ && items_.data != out_);
    std::byte* to = to_out ? out_ : scratch_ + turn * bytes_[0];
    write(items_, to);
    items_ = {to, count_after(route_, move_, done_), items_.size};
  }

  template <bool kScatter>
  void permute_by(Context& context, const Indices& indices) {
    pass([&](Items from, std::byte* to) { permute<kScatter>(context, from, indices.data, to); });
  }

  void finish(Context& context) const {
    if (items_.data == out_ || items_.count == 0) return;
    context.work(Work::copy, items_.bytes(), [&] { copy_items(context.pool, items_, out_); });
  }

 private:
  const Route& route_;
  Move move_;
  Items items_;
  std::byte* out_;
  std::byte* scratch_ = nullptr;
  std::size_t passes_;
  std::size_t done_ = 0;
  std::array<std::size_t, 2> bytes_{};  // Of scratch, for the even and the odd passes.
  std::size_t turn_of_out_ = 2;         // Neither, at first.
};

// The same for one slice after another, in two buffers. The first pass of a slice loads it from the
// input as it scatters. Its last pass waits for the next slice's first, and stores it as it
// gathers.
class SliceTurns {
 public:
  SliceTurns(Context& context, const MoveArgs& args, std::byte* scratch, std::size_t buffer_bytes)
      : context_(context), args_(args), here_(scratch), there_(scratch + buffer_bytes) {}

  // Starts the slice at these bytes of an item.
  void start(Stretch bytes) {
    bytes_ = bytes;
    done_ = 0;
  }

  template <class Write>
  void pass(Write write) {
    if (done_ == 0) load(nullptr);
    write(Items{here_, count_after(args_.route, args_.move, done_), bytes_.length()}, there_);
    std::swap(here_, there_);
    if (++done_ == passes_of(args_.route, args_.move)) leave_to_store(nullptr);
  }

  template <bool kScatter>
  void permute_by(Context& context, const Indices& indices) {
    if (kScatter && done_ == 0) {
      load(indices.data);
      ++done_;
    } else if (!kScatter && done_ + 1 == passes_of(args_.route, args_.move)) {
      leave_to_store(indices.data);
    } else {
      pass([&](Items from, std::byte* to) { permute<kScatter>(context, from, indices.data, to); });
    }
  }

  void finish() const {
    args_.arrays.store_and_load(context_, unstored_, {});
    args_.arrays.finish(context_);
  }

 private:
  void load(const Index* places) {
    const SliceBuffer loaded{there_, bytes_, places, args_.arrays.in().count};
    args_.arrays.store_and_load(context_, unstored_, loaded);
    std::swap(here_, there_);
  }

  void leave_to_store(const Index* places) {
    unstored_ = {here_, bytes_, places, args_.arrays.out_count()};
  }

  Context& context_;
  const MoveArgs& args_;
  std::byte* here_;  // The buffer that has the slice.
  std::byte* there_;
  Stretch bytes_{};
  std::size_t done_ = 0;
  SliceBuffer unstored_{};
};

class Mover {
 public:
  // It moves up to `width` bytes of each item.
  Mover(Context& context, const MoveArgs& args, std::size_t width)
      : context_(context),
        route_(args.route),
        move_(args.move),
        levels_(context, args.survey, width),
        returns_(context),
        shifter_(context, route_.shift, width) {}

  bool reserve() {
    return reserved([&] {
      const std::size_t waiting = levels_.reserve();
      if (move_ == Move::undo) returns_.reserve(waiting);
      if (route_.shifts()) shifter_.reserve();
    });
  }

  template <class AnyTurns>
  void run(AnyTurns& turns) {
    if (move_ == Move::undo) return undo(turns);
    deliver(turns);
    if (move_ == Move::deliver) return;
    turns.template permute_by<false>(context_, route_.sources);
    shift(turns, route_.shift.from, route_.shift.to);
  }

 private:
  template <class AnyTurns>
  void deliver(AnyTurns& turns) {
    levels_.rewind();
    for (int depth = 0; depth < route_.levels; ++depth) {
      turns.template permute_by<true>(context_, route_.hops[depth].places);
      Level& level = lay_out_level(depth, depth);
      turns.pass([&](Items from, std::byte* to) {
        deliver_items(
            context_, level, from.size,
            {Channel::items, {}, level.out_count * from.size, [](auto&) {}, from.data, to});
      });
    }
  }

  template <class AnyTurns>
  void undo(AnyTurns& turns) {
    shift(turns, route_.shift.to, route_.shift.from);
    turns.template permute_by<true>(context_, route_.sources);
    for (int depth = route_.levels; depth-- > 0;) {
      levels_.rewind();
      Level& level = lay_out_level(0, depth);
      turns.pass([&](Items from, std::byte* to) { returns_.run(level, from, to); });
      turns.template permute_by<false>(context_, route_.hops[depth].places);
    }
  }

  // Descends from level `next` to level `depth`. The first level's scan also keeps an exchange
  // apart from the one before.
  Level& lay_out_level(int next, int depth) {
    for (;; ++next) {
      Level& level = levels_.descend(next == 0 ? route_.count : route_.sorted_count);
      if (next < depth) continue;
      lay_out(context_, level, route_.hops[depth].cuts, route_.sorted_count);
      return level;
    }
  }

  template <class AnyTurns>
  void shift(AnyTurns& turns, Stretch held, Stretch wanted) {
    if (!route_.shifts()) return;
    turns.pass([&](Items from, std::byte* to) { shifter_.run(held, from, wanted, to); });
  }

  Context& context_;
  const Route& route_;
  Move move_;
  Levels levels_;
  Returns returns_;
  Shifter shifter_;
};

// Both kinds of turns send the same messages for whole items, so ranks may differ in this.
bool moves_whole(const Strips& arrays, std::size_t width) {
  return arrays.contiguous() && width == arrays.in().size;
}

}  // namespace

Survey survey_counts(Context& context, std::size_t count, std::size_t out_count) {
  std::byte unread{};
  const Key key(Column{0, 1, TIDESORT_UNSIGNED, false, false});
  return take_survey(context, {{&unread, count, 1}, &unread, out_count, key});
}

std::size_t MoveArgs::scratch_bytes(std::size_t width) const {
  if (!moves_whole(arrays, width)) return 2 * survey.held * width;
  return Turns(route, move, arrays.in(), arrays.out()).scratch_bytes();
}

std::size_t MoveArgs::table_bytes(Context& context, std::size_t width) const {
  const int chosen = std::exchange(context.options.levels, route.levels);
  const std::size_t bytes =
      context.meter()->measure([&] { return Mover(context, *this, width).reserve(); });
  context.options.levels = chosen;
  return bytes;
}

SortResult MoveArgs::run(Context& context, std::size_t width, const Scratch& block,
                         std::byte* scratch) const {
  context.options.levels = route.levels;
  context.transport.stats.levels = route.levels;
  Mover mover(context, *this, width);
  SortResult result = agree_on_memory(context, block, mover.reserve());
  if (result.failed()) return result;
  if (moves_whole(arrays, width)) {
    Turns turns(route, move, arrays.in(), arrays.out());
    turns.use(scratch);
    mover.run(turns);
    turns.finish(context);
    return result;
  }
  SliceTurns turns(context, *this, scratch, survey.held * width);
  const std::size_t size = arrays.in().size;
  for (std::size_t begin = 0; begin < size; begin += width) {
    turns.start({begin, std::min(size, begin + width)});
    mover.run(turns);
  }
  turns.finish();
  return result;
}

SortResult move_items(Context& context, const Route& route, Move move, const Strips& arrays) {
  context.options.levels = route.levels;
  Survey survey = survey_counts(context, route.count, route.sorted_count);
  if (survey.result.failed()) return std::move(survey.result);
  // The shift needs room too.
  survey.most = std::max(survey.most, route.shift.most);
  survey.held = std::max<std::uint64_t>(survey.held, route.out_count());

  const MoveArgs args{route, survey, move, arrays};
  std::size_t width = arrays.in().size;
  context.pool.start(survey.held * width);
  if (survey.limited) {
    Limit limit(context);
    width = limit.widest_slice(width, survey.most,
                               {[&](std::size_t each) { return args.scratch_bytes(each); },
                                [&](std::size_t each) { return args.table_bytes(context, each); }});
    if (width == 0) return limit.refusal();
  }
  const Scratch scratch(context, args.scratch_bytes(width));
  return args.run(context, width, scratch, scratch.data());
}

}  // namespace tidesort
