// Records each rank's timeline for `--trace`, and writes it as one line of JSON per rank.
#pragma once

#include <string>
#include <vector>

#include "world/world.hpp"

namespace tidesort::bench {

class Tracer {
 public:
  // Traces the context's next sort, and discards the previous one. Call it after setting `on_work`.
  void follow(Context& context);

  // Collective. Times the links between nodes, and has rank 0 write one line for each rank.
  // Returns why the file could not be written, on rank 0.
  [[nodiscard]] std::string write(World& world, const std::string& path) const;

 private:
  struct WorkInterval {
    double start, end;
  };

  [[nodiscard]] std::string line(const World& world, const std::string& link) const;

  std::vector<PhaseEnd> phase_ends_;
  std::vector<WorkInterval> intervals_;
  double pace_ = 0;  // Seconds per unit of work in the first local work, the best of all repeats.
};

}  // namespace tidesort::bench
