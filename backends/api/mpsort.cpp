#include "mpsort.h"

#include <array>
#include <cstdio>
#include <mutex>
#include <string>

#include "api/boundary.hpp"
#include "order/tight.hpp"
#include "tidesort.h"
#include "transport/solo.hpp"

namespace {

// MP-sort's interface has no handle, so this is the library's only global state.
struct Settings {
  int hints;
  tidesort_options options;
  std::size_t max_scratch;
  tidesort_stats last_run;
};

std::mutex settings_mutex;
Settings process_settings{};

template <class Use>
auto with_settings(Use use) {
  const std::lock_guard lock(settings_mutex);
  return use(process_settings);
}

Settings current_settings() {
  return with_settings([](const Settings& settings) { return settings; });
}

[[noreturn]] void fail(const std::string& call, const std::string& cause) {
  tidesort::abort_all_ranks((call + ": " + cause).c_str());
}

tidesort_key key_of(const std::string& call, mpsort_radix radix, size_t rsize, void* arg) {
  if (radix == nullptr) fail(call, "radix is a null pointer");
  if (rsize < 1 || rsize > TIDESORT_MAX_KEY_BYTES) {
    fail(call, "rsize is " + std::to_string(rsize) + "; the range is 1 to 256");
  }
  return {TIDESORT_UNSIGNED, 0, 1, rsize, 0, radix, arg};
}

}  // namespace

extern "C" {

void radix_sort(void* base, size_t nmemb, size_t size, mpsort_radix radix, size_t rsize,
                void* arg) {
  tidesort::or_abort([&] {
    const tidesort_key key = key_of("radix_sort", radix, rsize, arg);
    auto* items = static_cast<std::byte*>(base);
    tidesort::SoloTransport transport;
    const Settings chosen = current_settings();
    tidesort::Context context(transport, tidesort::within_thread_level(chosen.options));
    context.max_scratch = chosen.max_scratch;
    const tidesort::SortResult result = tidesort::sort_within_limit(
        context, {{items, nmemb, size}, items, nmemb, tidesort::Key(&key)});
    if (result.failed()) fail("radix_sort", result.message);
  });
}

void mpsort_omp(void* base, size_t nmemb, size_t size, mpsort_radix radix, size_t rsize,
                void* arg) {
  radix_sort(base, nmemb, size, radix, rsize, arg);
}

void mpsort_mpi_newarray_impl(void* base, size_t nmemb, void* out, size_t outnmemb, size_t elsize,
                              mpsort_radix radix, size_t rsize, void* arg, MPI_Comm comm, int line,
                              const char* file) {
  tidesort::or_abort([&] {
    const std::string call =
        "mpsort_mpi at " + std::string(file != nullptr ? file : "?") + ":" + std::to_string(line);
    const tidesort_key key = key_of(call, radix, rsize, arg);
    const Settings chosen = current_settings();
    tidesort_context* context = nullptr;
    const tidesort_status created = tidesort_create(comm, &chosen.options, &context);
    tidesort_set_max_scratch(context, chosen.max_scratch);
    if (created != TIDESORT_OK ||
        tidesort_sort_into(context, base, nmemb, out, outnmemb, elsize, &key) != TIDESORT_OK) {
      fail(call, tidesort_message(context));
    }
    with_settings([&](Settings& settings) { settings.last_run = tidesort_last_stats(context); });
    tidesort_destroy(context);
  });
}

void mpsort_mpi_impl(void* base, size_t nmemb, size_t elsize, mpsort_radix radix, size_t rsize,
                     void* arg, MPI_Comm comm, int line, const char* file) {
  mpsort_mpi_newarray_impl(base, nmemb, base, nmemb, elsize, radix, rsize, arg, comm, line, file);
}

void mpsort_use_tidesort_options(const tidesort_options* options) {
  with_settings([&](Settings& settings) {
    settings.options = options != nullptr ? *options : tidesort_options{};
  });
}

void mpsort_set_max_scratch(size_t bytes) {
  with_settings([&](Settings& settings) { settings.max_scratch = bytes; });
}

void mpsort_mpi_set_options(int options) {
  with_settings([&](Settings& settings) { settings.hints |= options; });
}

void mpsort_mpi_unset_options(int options) {
  with_settings([&](Settings& settings) { settings.hints &= ~options; });
}

int mpsort_mpi_has_options(int options) {
  return with_settings([&](const Settings& settings) { return settings.hints & options; });
}

void mpsort_mpi_report_last_run(void) {
  constexpr std::array kTimers{"FirstSort", "findP", "LaySolve", "Exchange", "SecondSort"};
  const tidesort_stats run = current_settings().last_run;
  for (std::size_t phase = 0; run.levels > 0 && phase < kTimers.size(); ++phase) {
    std::printf("%s: %g\n", kTimers[phase], run.phase_seconds[phase]);
  }
}

void mpsort_setup_timers(int /*ntimers*/) { mpsort_free_timers(); }

void mpsort_free_timers(void) {
  with_settings([](Settings& settings) { settings.last_run = {}; });
}
}
