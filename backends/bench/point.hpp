// A point is one sort or probe to measure: one entry of the driver's input file.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

#include "tidesort_types.h"

namespace tidesort::bench {

// The file has these fields under the same names, and only `backend`, `ranks` and `items_per_rank`
// are required. It may also give `record`, an object whose fields are copied into the record.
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
  int repeats;       // All the sorts, including the cold one.
  double timeout_s;  // After these wall seconds, the launch ends with status 124. 0 is none.
  std::string inject;
  std::string save_data;  // An existing folder, for input-RANK.bin and output-RANK.bin.
  bool message_sizes;
  bool balance;  // From the second sort on, each rank's share follows its speed.
  bool checked;
  double soak_s;  // Checked sorts run for these seconds in place of `repeats`, unless it is 0.
  std::uint64_t interval;  // In a soak, each sort's seed derives from this and `seed`.
  std::string trace;       // The file for the ranks' timelines.
  std::string output;      // The first point's names the file for all the records.
  std::string probe;
  int link_ranks;  // For `links`, the consecutive ranks on each node.
  // From `message_cost_s`, `byte_cost_s` and `combine`. A cost that the point does not give is 0.
  tidesort_network network;
};

// The values of a point's `combine`, in the order of TIDESORT_COMBINE_AUTO, _ON and _OFF.
inline constexpr std::array kCombineNames{"auto", "on", "off"};

// Whether the point is a sort by one of the tuned backends.
bool is_tuned_sort(const Point& point);

// Throws std::invalid_argument, naming the field and its valid values.
Point parse_point(const std::string& json);

}  // namespace tidesort::bench
