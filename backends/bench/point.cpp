#include "bench/point.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <optional>
#include <stdexcept>

#include "baseline/table.hpp"
#include "bench/faults.hpp"
#include "bench/inputs.hpp"
#include "probes/probes.hpp"
#include "tidesort_types.h"

namespace tidesort::bench {
namespace {

using Json = nlohmann::json;

std::uint64_t number(const Json& point, const std::string& name,
                     std::optional<std::uint64_t> fallback, std::uint64_t low, std::uint64_t high) {
  if (!point.contains(name) && fallback) return *fallback;
  const Json value = point.value(name, Json());
  if (!value.is_number_unsigned() || value.get<std::uint64_t>() < low ||
      value.get<std::uint64_t>() > high) {
    throw std::invalid_argument(name + " is " + value.dump() + "; give a whole number from " +
                                std::to_string(low) + " to " + std::to_string(high));
  }
  return value;
}

double seconds(const Json& point, const std::string& name) {
  if (!point.contains(name)) return 0;
  const Json& value = point.at(name);
  if (!value.is_number() || value.get<double>() < 0) {
    throw std::invalid_argument(name + " is " + value.dump() +
                                "; give seconds, as a number from 0");
  }
  return value;
}

std::int64_t combine_of(const Json& point) {
  const Json value = point.value("combine", Json("auto"));
  for (std::size_t index = 0; index < kCombineNames.size(); ++index) {
    if (value == kCombineNames.at(index)) return static_cast<std::int64_t>(index);
  }
  throw std::invalid_argument("combine is " + value.dump() + "; choose from auto, on and off");
}

Point read_fields(Json json) {
  for (auto field = json.begin(); field != json.end();) {
    field = field->is_null() ? json.erase(field) : std::next(field);
  }
  const bool choose_levels = json.value("levels", Json("auto")) == "auto";
  const std::uint64_t key_bytes = number(json, "key_bytes", 8, 8, TIDESORT_MAX_KEY_BYTES);
  const double soak_s = seconds(json, "soak_s");
  if (soak_s == 0 && json.value("soak", false)) {
    throw std::invalid_argument("a soak needs soak_s, the seconds of its interval, above 0");
  }
  return {
      .backend = json.at("backend"),
      .levels =
          choose_levels ? 0 : static_cast<int>(number(json, "levels", {}, 1, TIDESORT_MAX_LEVELS)),
      .threads = static_cast<int>(number(json, "threads", 1, 1, TIDESORT_MAX_THREADS)),
      .ranks = static_cast<int>(number(json, "ranks", {}, 1, INT32_MAX)),
      .items_per_rank = number(json, "items_per_rank", {}, 0, std::uint64_t{1} << 40),
      .item_bytes = number(json, "item_bytes", key_bytes, key_bytes, TIDESORT_MAX_ITEM_BYTES),
      .key_bytes = key_bytes,
      .input = json.value("input", "uniform"),
      .seed = number(json, "seed", 1, 0, UINT64_MAX),
      .repeats = static_cast<int>(number(json, "repeats", 5, 1, 10000)),
      .timeout_s = json.value("timeout_s", 0.0),
      .inject = json.value("inject", ""),
      .save_data = json.value("save_data", ""),
      .message_sizes = json.value("message_sizes", false),
      .balance = json.value("balance", false),
      .checked = json.value("checked", false) || soak_s > 0,
      .soak_s = soak_s,
      .interval = number(json, "interval", 0, 0, UINT64_MAX),
      .trace = json.value("trace", ""),
      .output = json.value("output", ""),
      .probe = json.value("probe", ""),
      .link_ranks = static_cast<int>(number(json, "link_ranks", 1, 1, probes::kMostLinkRanks)),
      .network = {sizeof(tidesort_network), seconds(json, "message_cost_s"),
                  seconds(json, "byte_cost_s"), combine_of(json)},
  };
}

void check_backend_options(const Point& point) {
  bool reports_message_sizes = false;
  std::string reporters;
  for (const baseline::Traits& traits : baseline::kTraits) {
    if (traits.reports_message_sizes)
      reporters.append(reporters.empty() ? "" : " or ").append(traits.name);
    if (traits.name != point.backend) continue;
    if (point.levels > 1 || point.threads > 1) {
      throw std::invalid_argument(point.backend + " has one level and one thread");
    }
    if (point.network.combine == TIDESORT_COMBINE_ON) {
      throw std::invalid_argument(point.backend + " does not combine messages");
    }
    reports_message_sizes = traits.reports_message_sizes;
  }
  if (point.message_sizes && !reports_message_sizes) {
    throw std::invalid_argument("message_sizes is for the " + reporters + " backend");
  }
}

}  // namespace

bool is_tuned_sort(const Point& point) {
  const auto is_it = [&](const baseline::Traits& traits) { return traits.name == point.backend; };
  return point.probe.empty() &&
         std::none_of(baseline::kTraits.begin(), baseline::kTraits.end(), is_it);
}

Point parse_point(const std::string& json) {
  Point point;
  try {
    point = read_fields(Json::parse(json));
  } catch (const Json::exception& error) {
    throw std::invalid_argument(error.what());
  }
  if (point.key_bytes % 8 != 0) throw std::invalid_argument("key_bytes must be a multiple of 8");
  check_backend_options(point);
  if (point.checked && !is_tuned_sort(point)) {
    throw std::invalid_argument("checked and soak_s are for sorts by mpi and shmem");
  }
  if (point.balance && (point.repeats < 2 || redistributes(point))) {
    throw std::invalid_argument("balance needs 2 repeats or more, and an input other than ragged");
  }
  if (!point.probe.empty()) probes::check_probe(point.probe, point.ranks);
  check_input_name(point.input);
  parse_fault(point);
  return point;
}

}  // namespace tidesort::bench
