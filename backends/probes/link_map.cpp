#include "probes/link_map.hpp"

#include <algorithm>
#include <cmath>

namespace tidesort::probes {
namespace {

// Below this share of the usual rate, a rank or a pair is a suspect. It is above the share at which
// tidesort/analysis/links.py names a fault, so that every fault has been a suspect.
constexpr double kSuspectShare = 0.8;
constexpr int kBands = 32;

double upper_median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

}  // namespace

void LinkMap::add(int from, int to, Reading reading) {
  Reading& best = best_.try_emplace({from, to}, reading).first->second;
  best = {std::max(best.rate, reading.rate), std::min(best.latency, reading.latency)};
  send_[from] = std::max(send_[from], reading.rate);
  receive_[to] = std::max(receive_[to], reading.rate);
}

double LinkMap::usual_rate() const {
  std::vector<double> rates = send_;
  rates.insert(rates.end(), receive_.begin(), receive_.end());
  return upper_median(rates);
}

double LinkMap::slower_way(RankPair pair) const {
  return std::min(best_.at(pair).rate, best_.at({pair.second, pair.first}).rate);
}

std::vector<RankPair> LinkMap::tests_of_slow_ranks(double usual) const {
  const auto own = [&](int rank) { return std::min(send_[rank], receive_[rank]); };
  std::vector<int> slow;
  std::vector<int> sound;
  for (int rank = 0; rank < ranks(); ++rank) {
    (own(rank) < kSuspectShare * usual ? slow : sound).push_back(rank);
  }
  std::stable_sort(slow.begin(), slow.end(), [&](int a, int b) { return own(a) < own(b); });
  std::vector<RankPair> tests;
  for (const int rank : slow) {
    // The nearest on either side, since one of them most likely shares the node's switch.
    const auto by_node = [&](int a, int b) { return a / per_node_ < b / per_node_; };
    const auto [first, end] = std::equal_range(sound.begin(), sound.end(), rank, by_node);
    const std::size_t next = end - sound.begin();
    const std::size_t others = sound.size() - (end - first);
    if (others > 0) tests.emplace_back(rank, sound[next % sound.size()]);
    if (others > 1) tests.emplace_back(rank, sound[(next + others - 1) % sound.size()]);
  }
  return tests;
}

std::vector<RankPair> LinkMap::slow_pairs(double usual) const {
  const double least = kSuspectShare * usual;
  const auto unexplained = [&](int from, int to) {
    return best_.at({from, to}).rate < least && std::min(send_[from], receive_[to]) >= least;
  };
  std::vector<RankPair> pairs;
  for (const auto& entry : best_) {
    const auto [low, high] = entry.first;
    if (low < high && (unexplained(low, high) || unexplained(high, low))) {
      pairs.push_back(entry.first);
    }
  }
  const auto order = [&](RankPair pair) {
    return std::pair(pair.second / per_node_ != pair.first / per_node_ + 1, slower_way(pair));
  };
  std::stable_sort(pairs.begin(), pairs.end(),
                   [&](RankPair a, RankPair b) { return order(a) < order(b); });
  return pairs;
}

// Nodes that a chain of fast pairs joins are one group. Groups are numbered from 0, by rank.
std::vector<int> LinkMap::groups(double usual) const {
  std::vector<int> parent(ranks());
  for (int rank = 0; rank < ranks(); ++rank) parent[rank] = rank - rank % per_node_;
  const auto root = [&](int rank) {
    while (parent[rank] != rank) rank = parent[rank] = parent[parent[rank]];
    return rank;
  };
  for (const auto& entry : best_) {
    if (slower_way(entry.first) < kSuspectShare * usual) continue;
    const int joined = root(entry.first.second);
    parent[root(entry.first.first)] = joined;
  }
  std::map<int, int> numbers;
  std::map<int, int> sizes;
  std::vector<int> group(ranks());
  for (int rank = 0; rank < ranks(); ++rank) {
    group[rank] = numbers.try_emplace(root(rank), static_cast<int>(numbers.size())).first->second;
    ++sizes[group[rank]];
  }
  const auto several = [&](const auto& size) { return size.second > per_node_; };
  return std::count_if(sizes.begin(), sizes.end(), several) > 1 ? group : std::vector<int>{};
}

void LinkMap::summarise(Links& links) const {
  const double usual = usual_rate();
  links.ranks_per_node = per_node_;
  links.usual = usual / 1e6;
  for (int rank = 0; rank < ranks(); ++rank) {
    links.send_percent.push_back(static_cast<int>(std::lround(100 * send_[rank] / usual)));
    links.receive_percent.push_back(static_cast<int>(std::lround(100 * receive_[rank] / usual)));
  }
  links.groups = groups(usual);

  links.band = ranks() <= kMostRanksForAllPairs ? 1 : (ranks() + kBands - 1) / kBands;
  const std::size_t bands = (ranks() + links.band - 1) / links.band;
  std::map<RankPair, std::pair<std::vector<double>, std::vector<double>>> cells;
  for (const auto& [pair, reading] : best_) {
    auto& [rates, latencies] = cells[{pair.first / links.band, pair.second / links.band}];
    rates.push_back(reading.rate / 1e6);
    latencies.push_back(reading.latency * 1e6);
  }
  links.bandwidth = links.latency_us = Links::Matrix(bands, std::vector<double>(bands));
  for (const auto& [cell, values] : cells) {
    links.bandwidth[cell.first][cell.second] = upper_median(values.first);
    links.latency_us[cell.first][cell.second] = upper_median(values.second);
  }
}

}  // namespace tidesort::probes
