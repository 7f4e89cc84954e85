#include "search/segmentation.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace det::search {
namespace {

/// Above the diagonal of the colour cube, 255 √3 levels. It marks the edges that would leave the image.
constexpr int kNoEdge = 442 * kStepsPerLevel;

/// The weights of the edges from each pixel to the one `offset` further on.
std::vector<uint16_t> weigh(const Planes<int16_t>& smoothed, int offset) {
  const int area = smoothed.area();
  std::vector<uint16_t> weights(area, kNoEdge);
  const int16_t* values = smoothed.values.data();
  for (int pixel = 0; pixel < area - offset; ++pixel) {
    int squares = 0;
    for (int channel = 0; channel < kChannels; ++channel) {
      const int16_t difference = values[channel * area + pixel] - values[channel * area + pixel + offset];
      squares += difference * difference;
    }
    weights[pixel] = int(std::sqrt(float(squares)));
  }
  return weights;
}

/// Disjoint sets of pixels, in trees that stay so flat that a search seldom has to branch.
class Forest {
 public:
  struct Set {
    int32_t size;
    /// The heaviest edge that it accepts.
    int32_t limit;
  };

  Forest(int pixels, Set single) : parents_(pixels), sets_(pixels, single) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }

  /// Nearly always the root.
  int ancestor(int pixel) { return parents_[pixel] = parents_[parents_[parents_[pixel]]]; }

  int root(int pixel) {
    int top = parents_[pixel];
    while (parents_[top] != top) top = parents_[top];
    return top;
  }

  Set& operator[](int root) { return sets_[root]; }

  /// Takes two roots, and returns the one that remains.
  int join(int first, int second) {
    const int firstSize = sets_[first].size, secondSize = sets_[second].size;
    const int larger = first ^ ((first ^ second) & -(firstSize < secondSize));
    sets_[larger].size = firstSize + secondSize;
    parents_[first] = parents_[second] = larger;
    return larger;
  }

 private:
  std::vector<int32_t> parents_;
  std::vector<Set> sets_;
};

struct Pair {
  int32_t first, second;
};

/// Calls `visit(first, second)` with the roots of each pair, in order, unless they are the same. A batch is
/// first sifted without branches, which drops most such pairs and lets the cache misses overlap.
template <class PairAt, class Visit>
void visitApart(Forest& forest, size_t begin, size_t end, const PairAt& pairAt, const Visit& visit) {
  constexpr size_t kBatch = 128;
  Pair apart[kBatch];
  while (begin < end) {
    size_t count = 0;
    for (const size_t stop = std::min(end, begin + kBatch); begin < stop; ++begin) {
      const Pair pair = pairAt(begin);
      const int first = forest.ancestor(pair.first), second = forest.ancestor(pair.second);
      __builtin_prefetch(&forest[first]);
      __builtin_prefetch(&forest[second]);
      apart[count] = {first, second};
      count += first != second;
    }
    for (size_t index = 0; index < count; ++index) {
      const int first = forest.root(apart[index].first), second = forest.root(apart[index].second);
      if (first != second) visit(first, second);
    }
  }
}

Segmentation number(Forest& forest, int width, int height) {
  Segmentation result{{1, width, height}};
  std::vector<int32_t>& labels = result.labels.values;
  std::ranges::fill(labels, -1);
  for (int pixel = 0; pixel < width * height; ++pixel) {
    int32_t& label = labels[forest.root(forest.ancestor(pixel))];
    if (label < 0) label = result.regions++;
    labels[pixel] = label;
  }
  return result;
}

}  // namespace

PixelGraph::PixelGraph(const Planes<int16_t>& smoothed)
    : width(smoothed.width), height(smoothed.height), edges(2 * smoothed.area()), ends(kNoEdge + 1) {
  const int area = smoothed.area();
  std::vector<uint16_t> right = weigh(smoothed, 1), down = weigh(smoothed, width);
  for (int pixel = width - 1; pixel < area; pixel += width) right[pixel] = kNoEdge;
  // A counting sort. Placing the edges moves each weight's start to its end.
  for (int pixel = 0; pixel < area; ++pixel) ++ends[right[pixel]], ++ends[down[pixel]];
  std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), 0u);
  for (int pixel = 0; pixel < area; ++pixel) {
    edges[ends[right[pixel]]++] = 2 * pixel;
    edges[ends[down[pixel]]++] = 2 * pixel + 1;
  }
  ends.pop_back();
  edges.resize(ends.back());
}

Segmentation segment(const PixelGraph& graph, int scale, int minSize) {
  const int width = graph.width, slack = scale * kStepsPerLevel;
  Forest forest(width * graph.height, {1, slack});
  const auto eitherIsSmall = [&](int first, int second) {
    return std::min(forest[first].size, forest[second].size) < minSize;
  };
  const auto edgeAt = [&](size_t index) {
    const int edge = graph.edges[index], pixel = edge >> 1;
    return Pair{pixel, pixel + 1 + (edge & 1) * (width - 1)};
  };
  // Only the refused edges of small regions can matter to the second pass.
  std::vector<Pair> refused;
  refused.reserve(graph.edges.size());
  for (int weight = 0; weight < kNoEdge; ++weight) {
    visitApart(forest, weight ? graph.ends[weight - 1] : 0, graph.ends[weight], edgeAt,
               [&](int first, int second) {
                 if (weight <= std::min(forest[first].limit, forest[second].limit)) {
                   Forest::Set& joined = forest[forest.join(first, second)];
                   joined.limit = weight + slack / joined.size;
                 } else if (eitherIsSmall(first, second)) {
                   refused.push_back({first, second});
                 }
               });
  }
  const auto refusedAt = [&](size_t index) { return refused[index]; };
  visitApart(forest, 0, refused.size(), refusedAt, [&](int first, int second) {
    if (eitherIsSmall(first, second)) forest.join(first, second);
  });
  return number(forest, width, graph.height);
}

}  // namespace det::search
