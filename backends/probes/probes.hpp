// Network microbenchmarks, which the driver runs in place of a sort. See docs/probes.md.
#pragma once

#include "bench/measure.hpp"

namespace tidesort::probes {

// Throws std::invalid_argument, naming what is wrong with the point.
void check_probe(const bench::Point& point);

// Collective.
bench::Measurement run_probe(bench::World& world, const bench::Point& point);

}  // namespace tidesort::probes
