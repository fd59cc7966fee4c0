#include "order/tight.hpp"

#include <algorithm>
#include <cstring>

#include "order/fields.hpp"
#include "order/limit.hpp"
#include "order/move.hpp"
#include "order/recorder.hpp"
#include "sort/plan.hpp"

namespace tidesort {
namespace {

std::size_t whole_lines(std::size_t bytes) {
  return divide_up(bytes, tuning::kCacheLine) * tuning::kCacheLine;
}

// Joins the columns of each item's key, with no gaps. A callback runs once for each item.
Packer packer_of(const SortArgs& args) {
  std::size_t bytes = 0;
  for (std::size_t at = 0; at < args.key.words(); ++at) bytes += args.key.column(at).bytes;
  const auto pack = [&args](std::size_t begin, std::size_t end, std::byte* records,
                            std::size_t size) {
    const Key& key = args.key;
    for (std::size_t item = begin; item < end; ++item) {
      const std::size_t ahead = std::min(item + tuning::kPermuteAhead, args.in.count - 1);
      __builtin_prefetch(args.in[ahead] + (key.thread_safe() ? key.top().offset : 0));
      KeyWords words;
      key.all_words(args.in[item], words.data());
      std::byte* next = records + item * size;
      __uint128_t unwritten = 0;
      std::size_t bits = 0;
      const auto write_word = [&] {
        std::memcpy(std::exchange(next, next + sizeof(Word)), &unwritten, sizeof(Word));
        unwritten >>= 64;
      };
      for (std::size_t at = 0; at < key.words(); ++at) {
        unwritten |= __uint128_t{words[at]} << bits;
        bits += std::size_t{8} * key.column(at).bytes;
        if (bits >= 64) write_word();
        bits %= 64;
      }
      if (bits > 0) write_word();
    }
  };
  return {divide_up(bytes, sizeof(Word)), args.key.thread_safe(), pack};
}

// All threads that any step could start, so that each step's tables are known beforehand.
void start_threads(Context& context, const Survey& survey, const Packer& packer,
                   std::size_t item_bytes) {
  context.pool.start(survey.held * std::max(item_bytes, record_bytes(packer)));
}

SortResult order_and_move(Context& context, const Survey& survey, const Packer& packer,
                          const Strips& arrays, Limit& limit) {
  Route route{arrays.in().count, arrays.out_count()};
  Recorder recorder(context, route, packer);
  const SortNeeds ordering = recorder.needs(survey);
  route.levels = ordering.levels;

  const std::size_t places = place_bytes(route, route.levels);
  const std::size_t scratch_at = whole_lines(places);
  const std::size_t records_at = scratch_at + whole_lines(ordering.scratch);
  const std::size_t records_end = records_at + survey.held * record_bytes(packer);
  const std::size_t slices_at = whole_lines(places + route.sorted_count * sizeof(Index));
  const MoveArgs moving{route, survey, Move::apply, arrays};
  const auto block_bytes = [&](std::size_t width) {
    return std::max(records_end, slices_at + moving.scratch_bytes(width));
  };
  const auto table_bytes = [&](std::size_t width) {
    return std::max(ordering.tables, cut_bytes(ordering) + moving.table_bytes(context, width));
  };
  // References, since a copy of a larger lambda would allocate.
  const std::size_t width = limit.widest_slice(arrays.in().size, survey.most,
                                               {std::cref(block_bytes), std::cref(table_bytes)});
  if (width == 0) return limit.refusal();

  const Scratch block(context, block_bytes(width));
  SortResult result = agree_on_memory(context, block);
  if (result.failed()) return result;
  std::byte* const start = block.data();
  recorder.lend(reinterpret_cast<Index*>(start));
  result = recorder.record(recorder.sort_args(start + records_at, start + scratch_at));
  if (!result.failed()) result = moving.run(context, width, block, start + slices_at);
  context.end(Phase::exchange);
  return result;
}

SortResult run_within_limit(Context& context, const SortArgs& args, const Survey& survey) {
  const Packer packer = packer_of(args);
  start_threads(context, survey, packer, args.in.size);
  Limit limit(context);
  const SortNeeds plain = needs_of_sort(context, args, survey);
  if (limit.allows(plain.scratch, plain.tables)) return reserve_and_run(context, args, survey);
  if (survey.most > TIDESORT_MAX_ORDER_ITEMS) return limit.refusal();
  return order_and_move(context, survey, packer, {args.in, args.out, args.out_count}, limit);
}

}  // namespace

SortResult sort_within_limit(Context& context, const SortArgs& args) {
  return sort(context, args, run_within_limit);
}

SortResult sort_by_order(Context& context, const OrderArgs& keys, const Strips& arrays,
                         Agreement agreement) {
  context.start();
  check_order_count(std::max(keys.count, arrays.out_count()), agreement);
  const Fields fields(keys.fields, keys.field_count, keys.count, agreement);
  SortResult result = agreement.settle(context.transport);
  if (result.failed()) return result;
  const Survey survey = survey_counts(context, keys.count, arrays.out_count());
  if (survey.result.failed()) return survey.result;
  const Packer packer = packer_of(fields);
  start_threads(context, survey, packer, arrays.in().size);
  Limit limit(context);
  return order_and_move(context, survey, packer, arrays, limit);
}

}  // namespace tidesort
