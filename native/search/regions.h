// The regions of a segmentation: their measures, their neighbours and how alike two of them are.
#pragma once

#include <algorithm>
#include <array>

#include "search/segmentation.h"

namespace det::search {

/// In whole pixels. It holds the columns from x1 up to x2, and the rows from y1 up to y2.
struct Box {
  int32_t x1, y1, x2, y2;

  int area() const { return (x2 - x1) * (y2 - y1); }
  Box around(const Box& other) const {
    return {std::min(x1, other.x1), std::min(y1, other.y1), std::max(x2, other.x2), std::max(y2, other.y2)};
  }
  bool operator==(const Box&) const = default;
};

/// Histograms are compared in groups of this many bins, and padded with zeros to whole groups.
constexpr int kBinGroup = 16;

/// One histogram after another. Together they sum to 1.
template <int bins>
using Histograms = std::array<float, (bins + kBinGroup - 1) / kBinGroup * kBinGroup>;

struct Region {
  Box box;
  /// In pixels.
  int size;
  Histograms<kChannels * kColourBins> colour;
  Histograms<kChannels * kAxes * kTextureBins> texture;

  void absorb(const Region& other);
};

struct RegionGraph {
  std::vector<Region> regions;
  /// For each region, those that touch it along a side of a pixel.
  std::vector<std::vector<int>> neighbours;
  /// The image's pixels.
  int area;
};

RegionGraph describe(const Segmentation& segmentation, const Planes<uint8_t>& colourBins,
                     const Planes<uint8_t>& textureBins);

/// The measures that a similarity sums.
enum class Strategy { colourTextureSizeFill, textureSizeFill };

/// Each measure gives up to 1: for histograms that coincide, for small regions, and for regions that fill
/// their common box.
float similarity(const Region& first, const Region& second, Strategy strategy, int imageArea);

}  // namespace det::search
