#include "bench/output.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <stdexcept>
#include <string_view>

namespace tidesort::bench {

Output::~Output() {
  if (is_file()) close(descriptor_);
}

bool Output::is_file() const { return descriptor_ >= 0 && descriptor_ != STDOUT_FILENO; }

void Output::open(const std::string& path) {
  constexpr int kFlags = O_WRONLY | O_APPEND | O_CREAT | O_DSYNC | O_CLOEXEC;
  const int opened = path.empty() ? STDOUT_FILENO : ::open(path.c_str(), kFlags, 0666);
  if (opened < 0) throw std::invalid_argument("cannot write " + path + ": " + std::strerror(errno));
  descriptor_ = opened;
}

void Output::line(const std::string& text) {
  const std::string whole = "tidesort-" + text + "\n";
  for (std::string_view rest = whole; descriptor_ >= 0 && !broken_ && !rest.empty();) {
    const ssize_t written = write(descriptor_, rest.data(), rest.size());
    if (written >= 0) {
      rest.remove_prefix(written);
    } else if (errno != EINTR) {
      std::perror("tidesort: cannot write the records");
      broken_ = true;
    }
  }
}

}  // namespace tidesort::bench
