// The driver's loop over the points, and the lines that it writes for the harness to read.
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <stdexcept>
#include <string_view>
#include <utility>

#include "bench/output.hpp"
#include "bench/record.hpp"
#include "bench/soak.hpp"
#include "world/events.hpp"
#include "world/machine.hpp"
#include "world/world.hpp"

namespace tidesort::bench {
namespace {

constexpr int kWrongCall = 2;
constexpr int kTimedOut = 124;

volatile std::sig_atomic_t timeout_descriptor = STDOUT_FILENO;  // Only rank 0 sets it.

extern "C" void report_timeout(int /*signal*/) {
  constexpr std::string_view kLine = "tidesort-timeout\n";
  [[maybe_unused]] const auto written = write(timeout_descriptor, kLine.data(), kLine.size());
  _exit(kTimedOut);
}

extern "C" void follow_timeout(int /*signal*/) { _exit(kTimedOut); }

// Not every launcher kills the other ranks when one exits, so they time out by themselves shortly
// after rank 0. Simulated ranks share one process, and so one alarm. Zero seconds cancels it.
void set_watchdog(const World& world, double seconds) {
  const bool leader = world.rank() == 0;
  if (kSimulated && !leader) return;
  constexpr double kGrace = 3;
  constexpr double kYear = 3e7;
  std::signal(SIGALRM, leader ? report_timeout : follow_timeout);
  alarm(seconds > 0
            ? static_cast<unsigned>(std::ceil(std::min(seconds, kYear) + (leader ? 0 : kGrace)))
            : 0);
}

struct Arguments {
  bool threaded;  // A flag, since MPI needs it to start, before rank 0 reads the points.
  std::vector<const char*> files;
};

Arguments parse_arguments(std::vector<const char*> words) {
  const auto is_flag = [](std::string_view word) { return word == "--threaded"; };
  const bool threaded = std::erase_if(words, is_flag) > 0;
  return {threaded, words};
}

void check_fits(const World& world, const Point& point, bool threaded) {
  if (point.threads > 1 && !threaded) {
    throw std::invalid_argument("the point has " + std::to_string(point.threads) +
                                " threads; start the driver with --threaded");
  }
  if (point.ranks != world.size()) {
    throw std::invalid_argument(
        "the point needs " + std::to_string(point.ranks) + " ranks, but the world has " +
        std::to_string(world.size()) +
        (world.size() == 1
             ? ". The launcher probably belongs to another MPI than " + world.library +
                   "; use that MPI's launcher, or the --mpi setting of srun that suits it"
             : ""));
  }
  if (!world.backends.contains(point.backend)) {
    std::string names;
    for (const auto& backend : world.backends) names += " " + backend.first;
    throw std::invalid_argument("backend is '" + point.backend + "'; this driver has:" + names);
  }
}

// Rank 0 alone reads the file, and checks every point before the first is run.
std::vector<std::string> read_and_check(const World& world, const Arguments& arguments,
                                        Output& output) {
  output.open("");
  if (arguments.files.size() != 1)
    throw std::invalid_argument("give one argument: a JSON file with a list of points");
  std::vector<std::string> requests = read_points(arguments.files[0]);
  if (!requests.empty()) output.open(parse_point(requests[0]).output);
  timeout_descriptor = output.descriptor();
  for (const std::string& request : requests)
    check_fits(world, parse_point(request), arguments.threaded);
  return requests;
}

// A dead link would hang the launch before its first point. If that is `links`, it starts early,
// and so the hang ends in its time-out, with the link's name.
void look_for_dead_links(const World& world, const std::vector<std::string>& requests,
                         Output& output) {
  if (kSimulated || !world.backends.contains("mpi")) return;
  const bool wanted = !requests.empty() && parse_point(requests[0]).probe == "links";
  if (wanted) {
    output.line("start 0");
    set_watchdog(world, parse_point(requests[0]).timeout_s);
  }
  world.network(0)->watch_links(node_name(world), wanted);
}

int drive(World& world, const Arguments& arguments, Output& output) {
  std::vector<std::string> requests;
  std::string error;
  if (world.rank() == 0) {
    try {
      requests = read_and_check(world, arguments, output);
      prepare_machine();
    } catch (const std::invalid_argument& problem) {
      error = problem.what();
      output.line("error " + error);
    }
  }
  look_for_dead_links(world, requests, output);
  if (!first_text(world, error).empty()) return kWrongCall;

  const Environment environment = describe_environment(world);
  Soaker soaker;
  bool soaking = false;  // A soak has many records, so only its first has the environment.
  for (std::size_t index = 0;; ++index) {
    const bool more = index < requests.size() && !output.broken();
    const std::string request = first_text(world, more ? requests[index] : "");
    if (request.empty()) break;
    const Point point = parse_point(request);
    output.line("start " + std::to_string(index));
    const std::time_t started = std::time(nullptr);
    set_watchdog(world, point.timeout_s);
    const bool brief = point.soak_s > 0 && std::exchange(soaking, true);
    const auto print = [&](const std::string& mark, const Measurement& measurement) {
      if (world.rank() != 0) return;
      output.line(mark + format_record(request, measurement, environment, started, brief));
    };
    // A crash or a hang later in the interval must not hide a wrong result.
    soaker.on_wrong = [&](const Measurement& so_far) { print("partial ", so_far); };
    const Measurement measurement = measure(world, point, soaker);
    set_watchdog(world, 0);
    print("record ", measurement);
  }
  output.line("done");
  return 0;
}

}  // namespace
}  // namespace tidesort::bench

int main(int argc, char** argv) {
  using namespace tidesort::bench;
  const Arguments arguments = parse_arguments({argv + 1, argv + argc});
  Output output;
  const int status = tidesort::with_world(
      arguments.threaded, [&](tidesort::World& world) { return drive(world, arguments, output); });
  // It tells a launcher that fails after the driver from a driver that dies as MPI ends.
  if (status == 0 && output.is_file()) output.line("finalized");
  return status;
}
