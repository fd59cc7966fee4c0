#include "order/order.hpp"

#include "order/cuts.hpp"
#include "order/limit.hpp"
#include "order/move.hpp"
#include "order/recorder.hpp"

namespace tidesort {
namespace {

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
    const Strips arrays(weights, delivered, route.sorted_count);
    const Survey survey = survey_counts(context, route.count, route.sorted_count);
    SortResult result = MoveArgs{route, survey, Move::deliver, arrays}.run(
        context, weights.size, Scratch(context, 0), sorted.scratch);
    if (result.failed()) return result;
  }
  const auto* weights = reinterpret_cast<const double*>(delivered);
  return find_shift(context, rule, {sorted.output(), sorted.key, weights, route.sources.data},
                    route.shift);
}

// Collective. Settles the agreement, and finds in the same reduction whether any rank has a limit.
std::pair<SortResult, bool> settle_order(Context& context, const Agreement& agreement) {
  struct Call {
    Agreement agreement;
    bool limited;
  };
  const Call mine{agreement.of_rank(context.transport.rank()), context.max_scratch > 0};
  const Call all =
      Tree::of_all(context.transport).allreduce(mine, [](const Call& a, const Call& b) {
        return Call{Agreement::join(a.agreement, b.agreement), a.limited || b.limited};
      });
  return {all.agreement.result(), all.limited};
}

// Collective. There is one way to make an order, so this only checks that it fits. `route` has the
// counts, and `block` is the size of the first Scratch.
SortResult check_limit(Context& context, const Packer& packer, const CutRule& rule, Route route,
                       std::size_t block) {
  const Survey survey = survey_counts(context, route.count, route.sorted_count);
  if (survey.result.failed()) return survey.result;
  const SortNeeds sorting = Recorder(context, route, packer).needs(survey);
  route.levels = sorting.levels;
  // Without weights, the sort has a Scratch of its own, and `sources` comes after that is gone.
  std::size_t more = sorting.tables + sorting.scratch + tuning::kCacheLine;
  if (rule.weighted()) {
    const Strips weights({nullptr, route.count, sizeof(double)}, nullptr, route.sorted_count);
    const std::size_t moving =
        MoveArgs{route, survey, Move::deliver, weights}.table_bytes(context, sizeof(double));
    // All cuts may fall among the items of one rank, which then tells two ranks of each.
    const std::size_t cutting = 2 * sizeof(Piece) * context.transport.size();
    more = route.sorted_count * sizeof(Index) +
           std::max(sorting.tables, cut_bytes(sorting) + std::max(moving, cutting));
  }
  Limit limit(context);
  return limit.allows(block, place_bytes(route, route.levels) + more) ? SortResult{}
                                                                      : limit.refusal();
}

}  // namespace

void check_order_count(std::size_t count, Agreement& agreement) {
  if (count > TIDESORT_MAX_ORDER_ITEMS) {
    agreement.refuse("%zu keys are too many; an order takes up to 4294967295 per rank", count);
  }
}

SortResult make_order(Context& context, const OrderArgs& args, Agreement agreement, Route* route) {
  context.start();
  check_order_count(args.count, agreement);
  const CutRule rule(args.cuts, args.count, agreement);
  const Fields fields(args.fields, args.field_count, args.count, agreement);
  const auto [settled, limited] = settle_order(context, agreement);
  if (settled.failed()) return settled;

  const Packer packer = packer_of(fields);
  const std::size_t size = record_bytes(packer);
  const std::size_t held = std::max(args.count, rule.sorted_count());
  // An even number of records keeps the weights after them aligned.
  const std::size_t records_end = (held + held % 2) * size;
  const std::size_t scratch_size = rule.together() ? std::max(size, 2 * sizeof(double)) : size;
  const std::size_t block_bytes = records_end + (rule.weighted() ? held * scratch_size : 0);
  context.pool.start(block_bytes);
  SortResult result;
  if (limited) {
    result = check_limit(context, packer, rule, {args.count, rule.sorted_count()}, block_bytes);
  }
  if (result.failed()) return result;
  const Scratch block(context, block_bytes);
  result = agree_on_memory(context, block, route != nullptr);
  if (result.failed()) return result;

  *route = {args.count, rule.sorted_count()};
  Recorder recorder(context, *route, packer);
  std::byte* const records = block.data();
  const SortArgs sorted =
      recorder.sort_args(records, rule.weighted() ? records + records_end : nullptr);
  result = recorder.record(sorted);
  if (!result.failed()) result = choose_cuts(context, rule, *route, sorted);
  context.end(Phase::finish);
  return result;
}

}  // namespace tidesort
