#include "search/grouping.h"

#include <queue>
#include <utility>

namespace det::search {
namespace {

/// The tree of mergers. A pair of neighbours belongs to the newer of the two, and the queue holds only each
/// node's best pair. So it stays short even when one background touches every other region.
class Hierarchy {
 public:
  Hierarchy(const RegionGraph& graph, Strategy strategy)
      : regions_(graph.regions), strategy_(strategy), area_(graph.area) {
    const int count = int(regions_.size());
    nodes_.reserve(2 * count);
    for (int node = 0; node < count; ++node) {
      add(node);
      for (const int other : graph.neighbours[node])
        nodes_[node].links.push_back({other, other < node ? compare(node, other) : 0});
      offer(node);
    }
  }

  std::vector<Box> grow() {
    while (!queue_.empty()) {
      const Pair best = queue_.top();
      queue_.pop();
      if (!isTop(best.newer)) continue;
      isTop(best.older) ? merge(best.newer, best.older) : offer(best.newer);
    }
    return std::move(boxes_);
  }

 private:
  struct Link {
    int node;
    /// Known only for a link to an older node.
    float similarity;
  };

  struct Node {
    /// Its place in `regions_`, which a merger takes over.
    int region;
    /// Itself, or a node that contains it.
    int ancestor;
    /// The last merger that counted it as a neighbour.
    int seenBy = -1;
    /// Its neighbours when it was made.
    std::vector<Link> links = {};
  };

  struct Pair {
    float similarity;
    int newer, older;
    auto operator<=>(const Pair&) const = default;
  };

  int add(int region) {
    nodes_.push_back({region, int(nodes_.size())});
    boxes_.push_back(regions_[region].box);
    return nodes_.back().ancestor;
  }

  bool isTop(int node) const { return nodes_[node].ancestor == node; }

  int top(int node) {
    while (!isTop(node)) node = nodes_[node].ancestor = nodes_[nodes_[node].ancestor].ancestor;
    return node;
  }

  float compare(int first, int second) const {
    return similarity(regions_[nodes_[first].region], regions_[nodes_[second].region], strategy_, area_);
  }

  void offer(int node) {
    Pair best{0, node, -1};
    for (const Link& link : nodes_[node].links) {
      if (link.node < node && isTop(link.node)) best = std::max(best, {link.similarity, node, link.node});
    }
    if (best.older >= 0) queue_.push(best);
  }

  void merge(int first, int second) {
    regions_[nodes_[first].region].absorb(regions_[nodes_[second].region]);
    const int merged = add(nodes_[first].region);
    nodes_[first].ancestor = nodes_[second].ancestor = nodes_[merged].seenBy = merged;
    std::vector<Link>& links = nodes_[merged].links;
    links.reserve(nodes_[first].links.size() + nodes_[second].links.size());
    for (const int part : {first, second}) {
      for (const Link& link : std::exchange(nodes_[part].links, {})) {
        const int other = top(link.node);
        if (std::exchange(nodes_[other].seenBy, merged) != merged)
          links.push_back({other, compare(merged, other)});
      }
    }
    offer(merged);
  }

  std::vector<Region> regions_;
  Strategy strategy_;
  int area_;
  std::vector<Node> nodes_;
  std::vector<Box> boxes_;
  std::priority_queue<Pair> queue_;
};

}  // namespace

std::vector<Box> group(const RegionGraph& graph, Strategy strategy) {
  return Hierarchy(graph, strategy).grow();
}

}  // namespace det::search
