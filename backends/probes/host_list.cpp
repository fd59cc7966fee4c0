#include "probes/host_list.hpp"

#include <algorithm>
#include <cctype>

namespace tidesort::probes {
namespace {

// A name, cut around the last number before its domain.
struct NumberedName {
  std::string before, digits, after;

  explicit NumberedName(const std::string& name) {
    constexpr const char* kDigits = "0123456789";
    // Where a search fails, npos + 1 is 0.
    const std::size_t end = name.find_last_of(kDigits, name.find('.')) + 1;
    const std::size_t start = name.substr(0, end).find_last_not_of(kDigits) + 1;
    before = name.substr(0, start);
    digits = name.substr(start, end - start);
    after = name.substr(end);
  }

  [[nodiscard]] bool precedes(const NumberedName& next) const {
    if (digits.empty() || digits.size() > 8) return false;
    std::string following = std::to_string(std::stoi(digits) + 1);
    following.insert(0, digits.size() - std::min(digits.size(), following.size()), '0');
    return next.before == before && next.digits == following && next.after == after;
  }
};

}  // namespace

std::string host_list(std::vector<std::string> names) {
  const auto is_odd = [](unsigned char c) { return std::isalnum(c) == 0 && c != '.' && c != '-'; };
  for (std::string& name : names) std::replace_if(name.begin(), name.end(), is_odd, '_');
  std::string list;
  for (std::size_t at = 0; at < names.size();) {
    const NumberedName first(names[at]);
    NumberedName last = first;
    while (++at < names.size() && last.precedes(NumberedName(names[at]))) {
      last = NumberedName(names[at]);
    }
    const bool several = last.digits != first.digits;
    list += (list.empty() ? "" : ",") + first.before;
    list += (several ? "[" + first.digits + "-" + last.digits + "]" : first.digits) + first.after;
  }
  return list;
}

}  // namespace tidesort::probes
