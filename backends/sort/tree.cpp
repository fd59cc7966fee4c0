#include "sort/tree.hpp"

#include <utility>

#include "tuning.hpp"

namespace tidesort {
namespace {

int middle_rank(Range range) { return range.first + range.size() / 2; }

int root_node(Range nodes) {
  return nodes.first + static_cast<int>(nodes.size() * tuning::kFirstSubtreePercent / 100);
}

}  // namespace

Tree::Tree(Transport& transport, Range range) : transport_(transport) {
  const NodeGrid& grid = transport.grid;
  if (grid.width > 1 && grid.node_of(range.first) != grid.node_of(range.end - 1)) {
    link_nodes(range);
  } else {
    link_ranks(range);
  }
}

Tree Tree::reversed(Transport& transport) {
  Tree tree(transport);
  tree.link_ranks({0, transport.size()});
  std::swap(tree.left_, tree.right_);
  return tree;
}

void Tree::link_ranks(Range range) {
  const int rank = transport_.rank();
  for (int root = middle_rank(range); root != rank; root = middle_rank(range)) {
    parent_ = root;
    range = rank < root ? Range{range.first, root} : Range{root + 1, range.end};
  }
  if (range.first < rank) left_ = middle_rank({range.first, rank});
  if (rank + 1 < range.end) right_ = middle_rank({rank + 1, range.end});
}

void Tree::link_nodes(Range range) {
  const NodeGrid& grid = transport_.grid;
  const auto first_of = [&](int node) { return std::max(range.first, grid.first_rank(node)); };
  const auto last_of = [&](int node) { return std::min(range.end, grid.first_rank(node + 1)) - 1; };
  const auto root_of = [&](Range nodes) {
    return nodes.size() > 0 ? first_of(root_node(nodes)) : kNobody;
  };
  const int rank = transport_.rank();
  const int node = grid.node_of(rank);
  const int first = first_of(node);
  const int last = last_of(node);
  const Range between{first + 1, last};
  if (rank != first && rank != last) {
    parent_ = last;
    link_ranks(between);
    return;
  }

  Range nodes{grid.node_of(range.first), grid.node_of(range.end - 1) + 1};
  for (int root = root_node(nodes); root != node; root = root_node(nodes)) {
    parent_ = node < root ? first_of(root) : last_of(root);
    nodes = node < root ? Range{nodes.first, root} : Range{root + 1, nodes.end};
  }
  right_ = rank == last ? root_of({node + 1, nodes.end}) : last;
  if (rank == first) {
    left_ = root_of({nodes.first, node});
  } else {
    parent_ = first;
    if (between.size() > 0) left_ = middle_rank(between);
  }
}

}  // namespace tidesort
