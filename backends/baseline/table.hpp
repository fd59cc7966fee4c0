// The baselines: the sorts that tidesort is compared with. All have one level and one thread.
//
// To add one, write baseline/NAME.cpp as baseline.hpp describes, and give it a row here.
#pragma once

#include <array>
#include <string_view>

// ROW(its name in a point, its namespace in tidesort::baseline, whether it fills `sent`)
// clang-format off
#define TIDESORT_BASELINE_TABLE(ROW) \
  ROW("paper", paper, true)          \
  ROW("merge", merge, false)
// clang-format on

namespace tidesort::baseline {

// A row without its function, so that a driver can check a point even if it links no baseline.
struct Traits {
  std::string_view name;
  bool reports_message_sizes;
};

#define TIDESORT_TRAITS(name, space, reports_message_sizes) Traits{name, reports_message_sizes},
inline constexpr std::array kTraits{TIDESORT_BASELINE_TABLE(TIDESORT_TRAITS)};
#undef TIDESORT_TRAITS

}  // namespace tidesort::baseline
