#include "sort/sort.hpp"

#include <algorithm>

#include "sort/exchange.hpp"
#include "sort/finish.hpp"
#include "sort/in_order.hpp"
#include "sort/layout.hpp"
#include "sort/levels.hpp"
#include "sort/partition.hpp"
#include "sort/scratch.hpp"
#include "sort/splitters.hpp"
#include "sort/survey.hpp"

namespace tidesort {
namespace {

// All that a sort allocates besides its scratch.
struct Tables {
  Tables(Context& context, const SortArgs& args, const Survey& survey, std::byte* scratch)
      : levels(context, survey, args.in.size),
        partition(context, args, scratch, survey.most),
        splitters(context, args.key),
        piece_starts(context.meter()) {}

  Levels levels;
  Partition partition;
  Splitters splitters;
  Table<std::size_t> piece_starts;

  bool reserve(std::size_t out_count, std::uint64_t total) {
    return reserved([&] {
      levels.reserve();
      partition.reserve(total);
      splitters.reserve(levels.most_parts(), partition.most_buckets());
      piece_starts.resize(std::min(out_count / tuning::kFewestRunItems, tuning::kMostPieces) + 1);
    });
  }
};

// Each level scatters a rank's items into scratch, and the exchange brings others to its output
// array. Only the last level sorts them.
void run_phases(Context& context, const SortArgs& args, Tables& tables) {
  auto& [levels, partition, splitters, piece_starts] = tables;
  std::span<const std::size_t> pieces;
  for (int depth = 0; depth < levels.count(); ++depth) {
    const Items held = depth == 0 ? args.in : args.output();
    Level& level = levels.descend(held.count);
    partition.scatter(level, held, pieces);
    context.end(depth == 0 ? Phase::local_sort : Phase::finish);
    const std::span<const Cut> cuts = splitters.find(level, partition);
    context.end(Phase::splitters);
    lay_out(context, level, cuts, args.out_count);
    if (context.on_layout) context.on_layout(level, cuts, partition.scratch());
    context.end(Phase::layout);
    const bool alone = level.last && level.ranks.size() == 1;
    if (!alone) pieces = exchange_items(context, level, args, partition, piece_starts);
    context.end(Phase::exchange);
    if (alone) {
      sort_partition(context, args, partition);
    } else if (level.last) {
      finish(context, args, partition, pieces);
    }
  }
}

std::size_t scratch_bytes(const Context& context, const SortArgs& args, const Survey& survey) {
  const bool symmetric = context.transport.symmetric_heap() != nullptr;
  return (symmetric ? survey.most : survey.held) * args.in.size;
}

}  // namespace

SortNeeds needs_of_sort(Context& context, const SortArgs& args, const Survey& survey) {
  SortNeeds needs{};
  needs.scratch = scratch_bytes(context, args, survey);
  needs.tables = context.meter()->measure([&] {
    Tables tables(context, args, survey, nullptr);
    needs.levels = tables.levels.count();
    needs.parts = tables.levels.most_parts();
    return tables.reserve(args.out_count, survey.total);
  });
  return needs;
}

SortResult reserve_and_run(Context& context, const SortArgs& args, const Survey& survey) {
  const Scratch scratch(context,
                        args.scratch != nullptr ? 0 : scratch_bytes(context, args, survey));
  Tables tables(context, args, survey, args.scratch != nullptr ? args.scratch : scratch.data());
  context.transport.stats.levels = tables.levels.count();
  SortResult result =
      agree_on_memory(context, scratch, tables.reserve(args.out_count, survey.total));
  if (!result.failed()) run_phases(context, args, tables);
  return result;
}

SortResult sort(Context& context, const SortArgs& args, AfterSurvey if_limited) {
  context.start();
  const Survey survey = take_survey(context, args, context.on_layout ? nullptr : starts_in_order);
  if (survey.result.failed()) return survey.result;
  SortResult result;
  if (is_in_order(context, args, survey)) {
    keep_order(context, args, survey);
  } else {
    result = (survey.limited ? if_limited : reserve_and_run)(context, args, survey);
  }
  // The last phase ends here so that its time includes freeing the scratch memory.
  context.end(Phase::finish);
  return result;
}

}  // namespace tidesort
