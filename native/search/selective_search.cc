#include "search/selective_search.h"

#include "search/grouping.h"
#include "search/ranking.h"

namespace det::search {
namespace {

constexpr std::array kSpaces{ColourSpace::hsv, ColourSpace::lab};
/// The segmentation's k, which is also its least size of a region.
constexpr std::array kScales{50, 100};
constexpr std::array kStrategies{Strategy::colourTextureSizeFill, Strategy::textureSizeFill};
static_assert(kSpaces.size() * kScales.size() == kMaxThreads);

/// What all the segmentations in one colour space share.
struct Measures {
  PixelGraph graph;
  Planes<uint8_t> colour, texture;
};

}  // namespace

std::vector<Box> selectiveSearch(Image image, size_t count, Device& device) {
  std::array<Measures, kSpaces.size()> measures;
  device.parallelFor(kSpaces.size(), [&](int64_t space, int) {
    const Planes<uint8_t> channels = convert(image, kSpaces[space]);
    const Planes<int16_t> smoothed = smooth(channels);
    measures[space].graph = PixelGraph(smoothed);
    measures[space].colour = colourBins(channels);
    measures[space].texture = textureBins(smoothed);
  });
  std::vector<std::vector<Box>> hierarchies(kMaxThreads * kStrategies.size());
  device.parallelFor(kMaxThreads, [&](int64_t task, int) {
    const auto& [graph, colour, texture] = measures[task % kSpaces.size()];
    const int scale = kScales[task / kSpaces.size()];
    const RegionGraph regions = describe(segment(graph, scale, scale), colour, texture);
    for (size_t strategy = 0; strategy < kStrategies.size(); ++strategy)
      hierarchies[task * kStrategies.size() + strategy] = group(regions, kStrategies[strategy]);
  });
  return rank(hierarchies, count);
}

}  // namespace det::search
