// The driver's files: the list of points that comes in, and the records that go out.
#pragma once

#include <ctime>
#include <string>
#include <vector>

#include "bench/environment.hpp"
#include "bench/measure.hpp"

namespace tidesort::bench {

// The JSON text of each point in the file. Throws std::invalid_argument.
std::vector<std::string> read_points(const std::string& path);

// One line of JSON. `request` is the point's own text. A `brief` one lacks the environment.
std::string format_record(const std::string& request, const Measurement& measurement,
                          const Environment& environment, std::time_t started, bool brief);

}  // namespace tidesort::bench
