// Where rank 0 writes the lines that the harness reads. On other ranks it writes nothing.
#pragma once

#include <string>

namespace tidesort::bench {

class Output {
 public:
  Output() = default;
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;
  ~Output();

  // Appends to this file from now on, or without one to standard output. A launcher may cut the
  // lines of standard output, or put its own text into them. Throws std::invalid_argument.
  void open(const std::string& path);
  // Writes `tidesort-TEXT`. The line reaches the disk, so it outlasts this node.
  void line(const std::string& text);
  // Whether a write has failed. No line follows that one, since it may be incomplete.
  [[nodiscard]] bool broken() const { return broken_; }
  [[nodiscard]] bool is_file() const;
  [[nodiscard]] int descriptor() const { return descriptor_; }

 private:
  int descriptor_ = -1;
  bool broken_ = false;
};

}  // namespace tidesort::bench
