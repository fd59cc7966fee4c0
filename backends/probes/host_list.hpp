// Slurm's host lists, in which thousands of names take a few bytes.
#pragma once

#include <string>
#include <vector>

namespace tidesort::probes {

// The list keeps the names' order, as in nid[007-012],nid003. A character that no list may hold
// becomes an underscore.
std::string host_list(std::vector<std::string> names);

}  // namespace tidesort::probes
