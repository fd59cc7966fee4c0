#include "order/shifter.hpp"

#include <algorithm>
#include <array>

#include "sort/delivery.hpp"
#include "sort/layout.hpp"

namespace tidesort {
namespace {

Survey uneven_survey(int ranks, std::uint64_t most) {
  Survey survey{};
  survey.most = most;
  survey.node = {0, ranks};
  return survey;
}

}  // namespace

Shifter::Shifter(Context& context, const Shift& shift, std::size_t item_bytes)
    : context_(context),
      shift_(shift),
      item_bytes_(item_bytes),
      level_(context, uneven_survey(context.transport.size(), shift.most)) {}

// A rank's items span at most two slots of the directory, and each names as many receivers as can
// make claims on it in a wave.
void Shifter::reserve() {
  level_.ranks = {0, context_.transport.size()};
  level_.first_rank = {0, level_.ranks.end};
  level_.first_position = {0, shift_.total};
  level_.shares.reserve(1);
  level_.waves.reserve(1, level_.width);
  const std::size_t received = level_.waves.most_received();
  level_.directory.reserve(1, received);
  level_.pieces.reserve(2 * received + 2 * shift_.most * item_bytes_ / tuning::kLongestMessage);
}

void Shifter::run(Stretch held, Items from, Stretch wanted, std::byte* to) {
  // This reduction only keeps the shift's exchanges apart from the one before.
  level_.tree(context_.transport).allreduce(char{}, kGreater);
  level_.my_position = wanted.begin;
  const std::array cuts{Cut{}, Cut{held.length(), held.begin, shift_.total}};
  lay_out(context_, level_, cuts, wanted.length());
  deliver_items(context_, level_, from.size,
                {Channel::items, {}, wanted.length() * from.size, [](auto&) {}, from.data, to});
}

}  // namespace tidesort
