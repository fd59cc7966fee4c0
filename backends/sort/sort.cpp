#include "sort/sort.hpp"

#include <algorithm>
#include <new>

#include "sort/exchange.hpp"
#include "sort/finish.hpp"
#include "sort/layout.hpp"
#include "sort/levels.hpp"
#include "sort/local_sort.hpp"
#include "sort/scratch.hpp"
#include "sort/splitters.hpp"
#include "sort/survey.hpp"

namespace tidesort {
namespace {

// Between steps, a rank's sorted items are in scratch, and its output array is free to receive.
void run_steps(Context& context, const SortArgs& args, Levels& levels, Splitters& splitters,
               std::byte* scratch) {
  local_sort(context, args.in, args.key, scratch);
  context.end(Phase::local_sort);
  Items sorted{scratch, args.in.count, args.in.size};
  for (int depth = 0; depth < levels.count(); ++depth) {
    Level& level = levels.descend(sorted.count);
    const std::span<const Cut> cuts = splitters.find(level, sorted);
    context.end(Phase::splitters);
    lay_out(context, level, cuts, args.out_count);
    context.end(Phase::layout);
    const Runs runs = exchange_items(context, level, args, scratch);
    context.end(Phase::exchange);
    finish(context, runs, args, scratch, level.last);
    sorted.count = args.out_count;
    if (!level.last) context.end(Phase::finish);
  }
}

bool reserve_tables(Levels& levels, Splitters& splitters) {
  try {
    levels.reserve();
    splitters.reserve(levels.most_parts());
    return true;
  } catch (const std::bad_alloc&) {
    return false;
  }
}

SortResult reserve_and_run(Context& context, const SortArgs& args, const Survey& survey) {
  Levels levels(context, survey, args.in.size);
  context.transport.stats.levels = levels.count();
  Splitters splitters(context, args.key);
  const bool symmetric = context.transport.symmetric_heap() != nullptr;
  const std::size_t held = symmetric ? survey.most : std::max(args.in.count, args.out_count);
  const Scratch scratch(context, scratch_bytes(held, args.in.size, args.key));
  SortResult result = agree_on_memory(context, scratch, reserve_tables(levels, splitters));
  if (!result.failed()) run_steps(context, args, levels, splitters, scratch.data());
  return result;
}

}  // namespace

SortResult sort(Context& context, const SortArgs& args) {
  context.start();
  const Survey survey = take_survey(context, args);
  if (survey.result.failed()) return survey.result;
  SortResult result = reserve_and_run(context, args, survey);
  // The last phase ends here so that its time includes freeing the scratch memory.
  context.end(Phase::finish);
  return result;
}

}  // namespace tidesort
