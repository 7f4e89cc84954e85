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

/// Disjoint sets of pixels. A root holds its set's size, negated, in the place of a parent.
class Forest {
 public:
  explicit Forest(int pixels) : parents_(pixels, -1) {}

  int root(int pixel) {
    int top = pixel;
    while (parents_[top] >= 0) top = parents_[top];
    if (top != pixel) parents_[pixel] = top;
    return top;
  }

  int size(int root) const { return -parents_[root]; }

  /// Takes two roots, and returns the one that remains.
  int join(int first, int second) {
    const int larger = size(first) >= size(second) ? first : second, smaller = first + second - larger;
    parents_[larger] += parents_[smaller];
    parents_[smaller] = larger;
    return larger;
  }

 private:
  std::vector<int32_t> parents_;
};

Segmentation number(Forest& forest, int width, int height) {
  Segmentation result{{1, width, height}};
  std::vector<int32_t>& labels = result.labels.values;
  std::ranges::fill(labels, -1);
  for (int pixel = 0; pixel < width * height; ++pixel) {
    int32_t& label = labels[forest.root(pixel)];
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
  const int area = graph.width * graph.height, slack = scale * kStepsPerLevel;
  Forest forest(area);
  // For each root, the heaviest edge that it still accepts.
  std::vector<int32_t> limits(area, slack);
  // Only the refused edges of small regions can matter to the second pass.
  std::vector<std::pair<int, int>> refused;
  uint32_t at = 0;
  for (int weight = 0; weight < kNoEdge; ++weight) {
    for (const uint32_t end = graph.ends[weight]; at < end; ++at) {
      const int edge = graph.edges[at], pixel = edge >> 1;
      const int first = forest.root(pixel), second = forest.root(pixel + (edge & 1 ? graph.width : 1));
      if (first == second) continue;
      if (weight <= std::min(limits[first], limits[second])) {
        const int root = forest.join(first, second);
        limits[root] = weight + slack / forest.size(root);
      } else if (std::min(forest.size(first), forest.size(second)) < minSize) {
        refused.emplace_back(first, second);
      }
    }
  }
  for (const auto& [from, to] : refused) {
    const int first = forest.root(from), second = forest.root(to);
    if (first != second && std::min(forest.size(first), forest.size(second)) < minSize)
      forest.join(first, second);
  }
  return number(forest, graph.width, graph.height);
}

}  // namespace det::search
