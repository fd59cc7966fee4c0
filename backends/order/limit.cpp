#include "order/limit.hpp"

#include <algorithm>
#include <cinttypes>

#include "sort/plan.hpp"
#include "sort/tree.hpp"
#include "tuning.hpp"

namespace tidesort {
namespace {

// A width of at most `widest` that is quick to copy, and makes the slices about equal.
std::size_t even_width(std::size_t item_bytes, std::size_t widest) {
  const std::size_t unit = widest >= 24 ? 8 : widest >= 4 ? 4 : 1;
  const std::size_t slices = divide_up(item_bytes, widest / unit * unit);
  return divide_up(divide_up(item_bytes, slices), unit) * unit;
}

}  // namespace

Limit::Limit(Context& context)
    : context_(context),
      limit_(context.max_scratch > 0 ? context.max_scratch : SIZE_MAX),
      overhead_(context.binding_bytes + tuning::kCacheLine +
                context.pool.threads() * tuning::kUnmeteredThreadBytes) {}

bool Limit::allows(std::size_t scratch, std::size_t tables) {
  const std::size_t unmetered =
      std::min(scratch / tuning::kScratchPerUnmeteredByte, tuning::kMostUnmeteredBytes);
  const std::uint64_t bytes = limit_ < SIZE_MAX ? overhead_ + unmetered + scratch + tables : 0;
  const Demand mine{bytes, bytes > limit_ ? context_.transport.rank() : -1, limit_};
  const Demand all =
      Tree::of_all(context_.transport).allreduce(mine, [](Demand lower, Demand higher) {
        Demand both = lower.rank >= 0 ? lower : higher;
        both.bytes = std::max(lower.bytes, higher.bytes);
        return both;
      });
  if (all.rank >= 0 && all.bytes < least_.bytes) least_ = all;
  return all.rank < 0;
}

std::size_t Limit::widest_slice(std::size_t item_bytes, std::uint64_t most,
                                const SliceNeeds& needs) {
  if (allows(needs.scratch(item_bytes), needs.tables(item_bytes))) return item_bytes;
  const std::size_t narrowest =
      divide_up(tuning::kFewestSliceBytes, std::max<std::uint64_t>(most, 1));
  if (narrowest >= item_bytes) return 0;
  const std::size_t tables = needs.tables(narrowest);
  if (!allows(needs.scratch(narrowest), tables)) return 0;

  const std::size_t taken = overhead_ + tables;
  const std::size_t spare = limit_ / 100 * tuning::kSparePercentOfLimit;
  const std::size_t room = std::max(limit_ - spare, taken + needs.scratch(narrowest)) - taken;
  const std::size_t too_wide = first_failing(
      narrowest, item_bytes, [&](std::size_t width) { return needs.scratch(width) <= room; });
  const auto lesser = [](std::size_t a, std::size_t b) { return std::min(a, b); };
  // Wider slices may need larger tables, and then a narrower width is tried.
  for (std::size_t width = Tree::of_all(context_.transport).allreduce(too_wide - 1, lesser);
       width > narrowest; width = width * 3 / 4) {
    width = std::max(even_width(item_bytes, width), narrowest);
    if (allows(needs.scratch(width), needs.tables(width))) return width;
  }
  return narrowest;
}

SortResult Limit::refusal() const {
  Agreement error;
  if (least_.bytes >= Meter::kUnobtainable) {
    error.fail(TIDESORT_NO_MEMORY, "%s could not get memory for its tables", "a rank");
  }
  error.fail(TIDESORT_NO_MEMORY,
             "max_scratch is too low: rank %d allows %" PRIu64
             " bytes, and this call needs at least %" PRIu64 " bytes",
             least_.rank, least_.limit, least_.bytes);
  return error.result();
}

}  // namespace tidesort
