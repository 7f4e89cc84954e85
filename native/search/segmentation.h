// Felzenszwalb and Huttenlocher's graph-based segmentation.
#pragma once

#include "search/channels.h"

namespace det::search {

/// The edges from each pixel to the one on its right and the one below, lightest first and then in reading
/// order. An edge weighs the distance between its two smoothed colours, rounded down to a step.
struct PixelGraph {
  int width = 0, height = 0;
  /// Twice the pixel's index, plus 1 for the edge that leads down.
  std::vector<uint32_t> edges;
  /// For each weight, where its edges end.
  std::vector<uint32_t> ends;

  PixelGraph() = default;
  explicit PixelGraph(const Planes<int16_t>& smoothed);
};

struct Segmentation {
  /// Each pixel's region. Regions are numbered in the reading order of their first pixels.
  Planes<int32_t> labels;
  int regions = 0;
};

/// Joins two regions across an edge that exceeds neither's heaviest inner edge by more than `scale` levels
/// over its size. Then joins each region of fewer than `minSize` pixels across its lightest edge.
Segmentation segment(const PixelGraph& graph, int scale, int minSize);

}  // namespace det::search
