#include "probes/link_map.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace tidesort::probes {
namespace {

// Below this share of the usual rate, a node or a pair is a suspect. It is above the share at which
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

double LinkMap::slower_way(NodePair pair) const {
  return std::min(best_.at(pair).rate, best_.at({pair.second, pair.first}).rate);
}

std::vector<NodePair> LinkMap::tests_of_slow_nodes(double usual) const {
  const auto own = [&](int node) { return std::min(send_[node], receive_[node]); };
  std::vector<int> slow;
  std::vector<int> sound;
  for (int node = 0; node < nodes(); ++node) {
    (own(node) < kSuspectShare * usual ? slow : sound).push_back(node);
  }
  std::stable_sort(slow.begin(), slow.end(), [&](int a, int b) { return own(a) < own(b); });
  std::vector<NodePair> tests;
  for (const int node : slow) {
    // The nearest on either side, since one of them most likely shares the node's switch.
    const std::size_t next = std::lower_bound(sound.begin(), sound.end(), node) - sound.begin();
    for (std::size_t side = 0; side < std::min<std::size_t>(2, sound.size()); ++side) {
      tests.emplace_back(node, sound[(next + sound.size() - side) % sound.size()]);
    }
  }
  return tests;
}

std::vector<NodePair> LinkMap::slow_pairs(double usual) const {
  const double least = kSuspectShare * usual;
  const auto unexplained = [&](int from, int to) {
    return best_.at({from, to}).rate < least && std::min(send_[from], receive_[to]) >= least;
  };
  std::vector<NodePair> pairs;
  for (const auto& entry : best_) {
    const auto [low, high] = entry.first;
    if (low < high && (unexplained(low, high) || unexplained(high, low))) {
      pairs.push_back(entry.first);
    }
  }
  const auto order = [&](NodePair pair) {
    return std::pair(pair.second != pair.first + 1, slower_way(pair));
  };
  std::stable_sort(pairs.begin(), pairs.end(),
                   [&](NodePair a, NodePair b) { return order(a) < order(b); });
  return pairs;
}

// Nodes that a chain of fast pairs joins are one group. Groups are numbered from 0.
std::vector<int> LinkMap::groups(double usual) const {
  std::vector<int> parent(nodes());
  std::iota(parent.begin(), parent.end(), 0);
  const auto root = [&](int node) {
    while (parent[node] != node) node = parent[node] = parent[parent[node]];
    return node;
  };
  for (const auto& entry : best_) {
    if (slower_way(entry.first) < kSuspectShare * usual) continue;
    const int joined = root(entry.first.second);
    parent[root(entry.first.first)] = joined;
  }
  std::map<int, int> numbers;
  std::map<int, int> sizes;
  std::vector<int> group(nodes());
  for (int node = 0; node < nodes(); ++node) {
    group[node] = numbers.try_emplace(root(node), static_cast<int>(numbers.size())).first->second;
    ++sizes[group[node]];
  }
  const auto several = [](const auto& size) { return size.second > 1; };
  return std::count_if(sizes.begin(), sizes.end(), several) > 1 ? group : std::vector<int>{};
}

void LinkMap::summarise(Links& links) const {
  const double usual = usual_rate();
  links.usual = usual / 1e6;
  for (int node = 0; node < nodes(); ++node) {
    links.send_percent.push_back(static_cast<int>(std::lround(100 * send_[node] / usual)));
    links.receive_percent.push_back(static_cast<int>(std::lround(100 * receive_[node] / usual)));
  }
  links.groups = groups(usual);

  links.band = nodes() <= kMostNodesForAllPairs ? 1 : (nodes() + kBands - 1) / kBands;
  const std::size_t bands = (nodes() + links.band - 1) / links.band;
  std::map<NodePair, std::pair<std::vector<double>, std::vector<double>>> cells;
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
