#include "order/move.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <functional>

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

// Each pass of a move writes all items from one array to another, so two arrays take turns. The
// output is one of them if it has room. Otherwise scratch holds both.
class Turns {
 public:
  Turns(const Route& route, Move move, Items in, std::byte* out) : items_(in), out_(out) {
    // The items that this rank has before and after each pass, in the direction of `apply`.
    passes_ = 2 * route.levels + (move == Move::deliver ? 0 : route.shifts() ? 2 : 1);
    std::fill_n(counts_.begin(), passes_, route.sorted_count);
    counts_[0] = counts_[1] = route.count;
    counts_[passes_] = route.out_count();
    if (move == Move::undo) std::reverse(counts_.begin(), counts_.begin() + passes_ + 1);

    for (std::size_t pass = 1; pass <= passes_; ++pass) {
      bytes_[pass % 2] = std::max(bytes_[pass % 2], counts_[pass] * in.size);
    }
    const std::size_t out_bytes = counts_[passes_] * in.size;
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
    items_ = {to, counts_[done_], items_.size};
  }

  void finish(Context& context) const {
    if (items_.data == out_ || items_.count == 0) return;
    context.work(Work::copy, items_.bytes(), [&] { copy_items(context.pool, items_, out_); });
  }

 private:
  Items items_;
  std::byte* out_;
  std::byte* scratch_ = nullptr;
  std::size_t passes_;
  std::size_t done_ = 0;
  std::array<std::size_t, 2 * TIDESORT_MAX_LEVELS + 3> counts_{};
  std::array<std::size_t, 2> bytes_{};  // Of scratch, for the even and the odd passes.
  std::size_t turn_of_out_ = 2;         // Neither, at first.
};

// Collective. Finds what a sort's survey does, with room for the shift.
Survey survey_for(Context& context, const Route& route) {
  std::byte unread{};
  const Key key(Column{0, 1, TIDESORT_UNSIGNED, false, false});
  Survey survey =
      take_survey(context, {{&unread, route.count, 1}, &unread, route.sorted_count, key});
  survey.most = std::max(survey.most, route.shift.most);
  survey.held = std::max<std::uint64_t>(survey.held, route.out_count());
  return survey;
}

class Mover {
 public:
  Mover(Context& context, const Route& route, const Survey& survey, std::size_t item_bytes)
      : context_(context),
        route_(route),
        levels_(context, survey, item_bytes),
        returns_(context),
        shifter_(context, route.shift, item_bytes) {}

  void reserve(Move move) {
    const std::size_t waiting = levels_.reserve();
    if (move == Move::undo) returns_.reserve(waiting);
    if (route_.shifts()) shifter_.reserve();
  }

  void deliver(Turns& turns) {
    for (int depth = 0; depth < route_.levels; ++depth) {
      turns.pass([&](Items from, std::byte* to) {
        permute<true>(context_, from, route_.hops[depth].places.get(), to);
      });
      Level& level = lay_out_level(depth, depth);
      turns.pass([&](Items from, std::byte* to) {
        deliver_items(
            context_, level, from.size,
            {Channel::items, {}, level.out_count * from.size, [](auto&) {}, from.data, to});
      });
    }
  }

  void apply(Turns& turns) {
    deliver(turns);
    turns.pass([&](Items from, std::byte* to) {
      permute<false>(context_, from, route_.sources.get(), to);
    });
    shift(turns, route_.shift.from, route_.shift.to);
  }

  void undo(Turns& turns) {
    shift(turns, route_.shift.to, route_.shift.from);
    turns.pass([&](Items from, std::byte* to) {
      permute<true>(context_, from, route_.sources.get(), to);
    });
    for (int depth = route_.levels; depth-- > 0;) {
      // The first level's scan also keeps this exchange apart from the one before.
      levels_.rewind();
      Level& level = lay_out_level(0, depth);
      turns.pass([&](Items from, std::byte* to) { returns_.run(level, from, to); });
      turns.pass([&](Items from, std::byte* to) {
        permute<false>(context_, from, route_.hops[depth].places.get(), to);
      });
    }
  }

 private:
  // Descends from level `next` to level `depth`.
  Level& lay_out_level(int next, int depth) {
    for (;; ++next) {
      Level& level = levels_.descend(next == 0 ? route_.count : route_.sorted_count);
      if (next < depth) continue;
      lay_out(context_, level, route_.hops[depth].cuts, route_.sorted_count);
      return level;
    }
  }

  void shift(Turns& turns, Stretch held, Stretch wanted) {
    if (!route_.shifts()) return;
    turns.pass([&](Items from, std::byte* to) { shifter_.run(held, from.data, wanted, to); });
  }

  Context& context_;
  const Route& route_;
  Levels levels_;
  Returns returns_;
  Shifter shifter_;
};

}  // namespace

SortResult move_items(Context& context, const Route& route, Move move, Items in, std::byte* out,
                      std::byte* spare) {
  context.options.levels = route.levels;
  context.transport.stats.levels = route.levels;
  Survey survey = survey_for(context, route);
  if (survey.result.failed()) return std::move(survey.result);
  Turns turns(route, move, in, out);
  const Scratch scratch(context, spare != nullptr ? 0 : turns.scratch_bytes());
  Mover mover(context, route, survey, in.size);
  context.pool.start(survey.held * in.size);
  SortResult result = agree_on_memory(context, scratch, reserved([&] { mover.reserve(move); }));
  if (result.failed()) return result;
  turns.use(spare != nullptr ? spare : scratch.data());
  if (move == Move::apply) mover.apply(turns);
  if (move == Move::undo) mover.undo(turns);
  if (move == Move::deliver) mover.deliver(turns);
  turns.finish(context);
  return result;
}

}  // namespace tidesort
