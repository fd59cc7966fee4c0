#include "bench/record.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cmath>
#include <cstring>
#include <fstream>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "world/machine.hpp"

namespace tidesort::bench {
namespace {

using Json = nlohmann::json;

// It changes when work moves between the phases, whose times then cannot be compared.
constexpr int kAlgorithm = 2;

void add_timings(Json& record, const Measurement& measurement) {
  const std::span<const Timing> timings = measurement.timings;
  const auto each_phase = [](const Timing& timing, auto use) {
    for (std::size_t phase = 0; phase < kPhaseNames.size(); ++phase) {
      if (const auto seconds = timing.phases.at(phase)) use(kPhaseNames.at(phase), *seconds);
    }
  };
  record["first_s"] = timings[0].total;
  each_phase(timings[0],
             [&](const char* name, double seconds) { record["first_phases_s"][name] = seconds; });
  for (const Timing& timing : timings.subspan(timings.size() > 1 ? 1 : 0)) {
    record["total_s"].push_back(timing.total);
    each_phase(timing, [&](const char* name, double seconds) {
      record["phases_s"][name].push_back(seconds);
    });
  }
  const tidesort_stats& counts = measurement.counts;
  record["counts"] = {{"levels", counts.levels},
                      {"combined_levels", measurement.combined_levels},
                      {"messages", counts.messages},
                      {"messages_received", counts.messages_received},
                      {"data_messages", counts.data_messages},
                      {"data_messages_received", counts.data_messages_received},
                      {"bytes_sent", counts.bytes_sent},
                      {"splitter_rounds", counts.splitter_rounds},
                      {"extra_bytes", counts.extra_bytes}};
  // Only a simulation knows these two. Unlike the other counts, they are sums over all ranks.
  if (measurement.bytes_between_nodes > 0) {
    record["counts"]["bytes_between_nodes"] = measurement.bytes_between_nodes;
  }
  if (measurement.bytes_between_groups > 0) {
    record["counts"]["bytes_between_groups"] = measurement.bytes_between_groups;
  }
}

// Three significant digits, and no ".0", keep a matrix short.
Json rounded(double value) {
  if (value <= 0 || value >= 100) return std::llround(value);
  const double scale = std::pow(10, 2 - std::floor(std::log10(value)));
  return std::round(value * scale) / scale;
}

Json rounded(const probes::Links::Matrix& matrix) {
  Json rows = Json::array();
  for (const std::vector<double>& values : matrix) {
    Json& row = rows.emplace_back();
    for (const double value : values) row.push_back(rounded(value));
  }
  return rows;
}

Json describe(const probes::Links& links) {
  Json alone = Json::array();
  for (const auto& [from, to, rate] : links.alone) alone.push_back({from, to, rounded(rate)});
  return {{"hosts", links.hosts},
          {"ranks_per_node", links.ranks_per_node},
          {"rounds", links.rounds},
          {"usual", rounded(links.usual)},
          {"send_percent", links.send_percent},
          {"receive_percent", links.receive_percent},
          {"groups", links.groups},
          {"band", links.band},
          {"bandwidth", rounded(links.bandwidth)},
          {"latency_us", rounded(links.latency_us)},
          {"alone", alone},
          {"not_repeated", links.not_repeated}};
}

void add_samples(Json& record, const Point& point, const probes::Result& probed) {
  record["probe"] = point.probe;
  if (!probed.unit.empty()) record["unit"] = probed.unit;
  if (!probed.note.empty()) record["note"] = probed.note;
  if (probed.links) record["links"] = describe(*probed.links);
  for (const probes::Sample& sample : probed.samples) {
    record["samples"].push_back({{"operation", sample.operation},
                                 {"where", sample.where},
                                 {"senders", sample.senders},
                                 {"buffer", sample.buffer},
                                 {"bytes", sample.bytes},
                                 {"value", sample.value}});
  }
}

void add_histogram(Json& record, const Histogram& histogram) {
  record["message_bin"] = histogram.bin_width;
  for (std::size_t bin = 0; bin < histogram.bins.size(); ++bin) {
    if (histogram.bins[bin] == 0) continue;
    record["message_sizes"][std::to_string(bin * histogram.bin_width)] = histogram.bins[bin];
  }
}

std::string in_utc(std::time_t time) {
  std::array<char, 32> text{};
  std::tm utc{};
  std::strftime(text.data(), text.size(), "%FT%TZ", gmtime_r(&time, &utc));
  return text.data();
}

Json describe(Interval interval, const Point& point, std::time_t started) {
  std::vector<double>& times = interval.sort_seconds;
  const auto to_microseconds = [](double seconds) { return std::round(seconds * 1e6) / 1e6; };
  Json json{
      {"index", point.interval},
      {"start", in_utc(started)},
      {"seconds", std::ceil(interval.seconds * 1e3) / 1e3},
      {"hosts", interval.hosts},
      {"sorts", interval.sorts},
      {"wrong_sorts", interval.wrong_sorts()},
      {"bytes_verified", times.size() * point.ranks * point.items_per_rank * point.item_bytes}};
  if (times.empty()) return json;
  std::sort(times.begin(), times.end());
  json["sort_s"] = {{"min", to_microseconds(times.front())},
                    {"median", to_microseconds(times[times.size() / 2])},
                    {"max", to_microseconds(times.back())}};
  return json;
}

void add_corruption(Json& record, const Measurement& measurement) {
  const auto place = [](const std::string& host, const std::string& to_host) -> Json {
    if (to_host.empty()) return {{"where", "memory"}, {"host", host}};
    return {{"where", "transfer"}, {"host", host}, {"to_host", to_host}};
  };
  for (const Event& event : measurement.events) {
    Json& json = record["corruption"]["events"].emplace_back(place(event.host, event.to_host));
    json.update({{"rank", event.place.rank}, {"time", in_utc(event.time)}, {"seed", event.seed}});
    if (!event.place.is_memory()) json["to_rank"] = event.place.to_rank;
  }
  for (const auto& [hosts, count] : measurement.event_counts) {
    record["corruption"]["counts"].emplace_back(place(hosts.first, hosts.second))["events"] = count;
  }
}

Json describe(const Environment& environment, std::time_t started) {
  Json json{{"version", TIDESORT_VERSION}, {"compiler", environment.compiler},
            {"mpi", environment.library},  {"highway", environment.highway},
            {"started", in_utc(started)},  {"hosts", environment.hosts}};
  // These describe the computer that runs a simulation, and not the one that it simulates.
  if (!kSimulated) {
    json.update({{"cpu", environment.cpu},
                 {"simd", environment.simd},
                 {"ranks_per_node", environment.ranks_per_node},
                 {"cpus_per_rank", {environment.fewest_cpus, environment.most_cpus}},
                 {"shared_cpus", environment.shared_cpus}});
  }
  return json;
}

}  // namespace

std::vector<std::string> read_points(const std::string& path) {
  std::ifstream file(path);
  if (!file) throw std::invalid_argument("cannot read " + path + ": " + std::strerror(errno));
  const Json list = Json::parse(file, nullptr, false);
  if (!list.is_array()) throw std::invalid_argument(path + " is not a JSON list of points");
  std::vector<std::string> points;
  for (const Json& point : list) points.push_back(point.dump());
  return points;
}

std::string format_record(const std::string& request, const Measurement& measurement,
                          const Environment& environment, std::time_t started, bool brief) {
  const Point point = parse_point(request);
  Json record{{"format", 1},
              {"kind", point.soak_s > 0      ? "soak"
                       : point.probe.empty() ? "sort"
                                             : "probe"},
              {"origin", kSimulated ? "simulated" : "measured"},
              {"status", measurement.status},
              {"nodes", environment.nodes},
              {"backend", point.backend},
              {"levels", point.levels > 0 ? Json(point.levels) : Json("auto")},
              {"threads", point.threads},
              {"ranks", point.ranks},
              {"items_per_rank", point.items_per_rank},
              {"item_bytes", point.item_bytes},
              {"key_bytes", point.key_bytes},
              {"input", point.input},
              {"seed", point.seed}};
  if (!brief) record["environment"] = describe(environment, started);
  if (!measurement.reason.empty()) record["reason"] = measurement.reason;
  if (!point.probe.empty()) add_samples(record, point, measurement.probed);
  if (is_tuned_sort(point)) record["algorithm"] = kAlgorithm;
  if (point.network.combine != TIDESORT_COMBINE_AUTO) {
    record["combine"] = kCombineNames.at(point.network.combine);
  }
  if (point.balance) record["balance"] = true;
  if (point.checked) record["checked"] = true;
  if (point.soak_s > 0) record["soak"] = true;
  if (measurement.soaked) record["soaked"] = describe(*measurement.soaked, point, started);
  add_corruption(record, measurement);
  if (!point.inject.empty()) record["inject"] = point.inject;
  if (!measurement.timings.empty()) add_timings(record, measurement);
  if (measurement.message_sizes) add_histogram(record, *measurement.message_sizes);
  // The driver's own fields take precedence over those that the point asks it to copy.
  Json merged = Json::parse(request).value("record", Json::object());
  merged.merge_patch(record);
  return merged.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace tidesort::bench
