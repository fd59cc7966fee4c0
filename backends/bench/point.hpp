// A point is one sort or probe to measure: one entry of the driver's input file.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

#include "tidesort_types.h"

namespace tidesort::bench {

struct Point {
  std::string backend;
  int levels;  // 0 is auto.
  int threads;
  int ranks;
  std::uint64_t items_per_rank;
  std::size_t item_bytes;
  std::size_t key_bytes;
  std::string input;
  std::uint64_t seed;
  int repeats;
  double timeout_s;  // 0 is none.
  std::string inject;
  std::string save_data;
  bool message_sizes;
  bool balance;
  bool checked;
  double soak_s;  // The seconds of a soak's interval, or 0.
  std::uint64_t interval;
  std::string trace;
  std::string output;  // The first point's names the file for all the records.
  std::string probe;
  int link_ranks;
  tidesort_network network;  // A cost that the point does not give is 0.
};

// The values of a point's `combine`, in the order of TIDESORT_COMBINE_AUTO, _ON and _OFF.
inline constexpr std::array kCombineNames{"auto", "on", "off"};

// Whether the point is a sort by one of the tuned backends.
bool is_tuned_sort(const Point& point);

// Throws std::invalid_argument, naming the field and its valid values.
Point parse_point(const std::string& json);

}  // namespace tidesort::bench
