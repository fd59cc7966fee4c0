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
void run_steps(Context& context, const Job& job, Levels& levels, Splitters& splitters,
               std::byte* scratch) {
  local_sort(context, job.in, job.key, scratch);
  context.end(Phase::local_sort);
  Items sorted{scratch, job.in.count, job.in.size};
  for (int depth = 0; depth < levels.count(); ++depth) {
    const Level& level = levels.descend(sorted.count);
    const std::span<const Cut> cuts = splitters.find(level, sorted);
    context.end(Phase::splitters);
    Table<Parcel> parcels = lay_out(context, level, cuts, job.out_count);
    context.end(Phase::layout);
    const Runs runs = exchange_items(context, level, std::move(parcels), job, scratch);
    context.end(Phase::exchange);
    finish(context, runs, job, scratch, level.last);
    sorted.count = job.out_count;
    if (!level.last) context.end(Phase::finish);
  }
}

bool reserve_tables(Levels& levels, Splitters& splitters) {
  try {
    levels.reserve();
    splitters.reserve(levels.most_groups());
    return true;
  } catch (const std::bad_alloc&) {
    return false;
  }
}

Outcome reserve_and_run(Context& context, const Job& job, const Survey& survey) {
  Levels levels(context, survey, job.in.size);
  context.transport.stats.levels = levels.count();
  Splitters splitters(context, job.key);
  const bool symmetric = context.transport.symmetric_heap() != nullptr;
  const std::size_t held = symmetric ? survey.most : std::max(job.in.count, job.out_count);
  const Scratch scratch(context, scratch_bytes(held, job.in.size, job.key));
  Outcome outcome = agree_on_memory(context, scratch, reserve_tables(levels, splitters));
  if (!outcome.failed()) run_steps(context, job, levels, splitters, scratch.data());
  return outcome;
}

}  // namespace

Outcome sort(Context& context, const Job& job) {
  context.start();
  const Survey survey = take_survey(context, job);
  if (survey.outcome.failed()) return survey.outcome;
  Outcome outcome = reserve_and_run(context, job, survey);
  // Giving the scratch back is part of the sort's time.
  context.end(Phase::finish);
  return outcome;
}

}  // namespace tidesort
