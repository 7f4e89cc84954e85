#include "search/regions.h"

#include <cstring>

namespace det::search {
namespace {

/// Every processor has vectors of this width, and the order of a sum then never depends on the machine.
using Quad = float __attribute__((vector_size(16)));

template <size_t bins>
float intersection(const std::array<float, bins>& first, const std::array<float, bins>& second) {
  Quad sums[kBinGroup / 4] = {};
  for (size_t group = 0; group < bins; group += kBinGroup) {
    for (int part = 0; part < kBinGroup / 4; ++part) {
      Quad ours, theirs;
      std::memcpy(&ours, &first[group + 4 * part], sizeof ours);
      std::memcpy(&theirs, &second[group + 4 * part], sizeof theirs);
      sums[part] += ours < theirs ? ours : theirs;
    }
  }
  const Quad sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);
  return (sum[0] + sum[1]) + (sum[2] + sum[3]);
}

template <size_t bins>
void blend(std::array<float, bins>& into, const std::array<float, bins>& other, float share) {
  for (size_t bin = 0; bin < bins; ++bin) into[bin] += share * (other[bin] - into[bin]);
}

/// Fills one of each region's sets of histograms, which has `bins` bins for each of `planes` planes.
template <int planes, int bins>
void tally(const Planes<int32_t>& labels, const Planes<uint8_t>& binned, std::vector<Region>& regions,
           Histograms<planes * bins> Region::* histograms) {
  const size_t area = labels.area();
  std::vector<int32_t> counts(regions.size() * planes * bins);
  const uint8_t* values = binned.values.data();
  for (size_t pixel = 0; pixel < area; ++pixel) {
    int32_t* own = counts.data() + size_t(labels.values[pixel]) * planes * bins;
    for (int plane = 0; plane < planes; ++plane) ++own[plane * bins + values[plane * area + pixel]];
  }
  const int32_t* count = counts.data();
  for (Region& region : regions) {
    const float unit = 1.f / (float(region.size) * planes);
    for (int bin = 0; bin < planes * bins; ++bin) (region.*histograms)[bin] = *count++ * unit;
  }
}

void link(RegionGraph& graph, int first, int second) {
  // A small region has a short list, and a background may have a long one.
  std::vector<int>&ours = graph.neighbours[first], &theirs = graph.neighbours[second];
  const bool known =
      ours.size() < theirs.size() ? std::ranges::count(ours, second) : std::ranges::count(theirs, first);
  if (known) return;
  ours.push_back(second);
  theirs.push_back(first);
}

/// Finds the boxes, sizes and neighbours, a run of equal labels at a time.
void outline(const Planes<int32_t>& labels, RegionGraph& graph) {
  for (int y = 0; y < labels.height; ++y) {
    const int32_t *row = labels.row(0, y), *above = labels.row(0, std::max(y - 1, 0));
    for (int x = 0; x < labels.width;) {
      const int label = row[x], start = x;
      for (int seen = label; x < labels.width && row[x] == label; ++x) {
        if (above[x] != label && above[x] != seen) link(graph, label, seen = above[x]);
      }
      // Where the row above has the same border, it has made the link.
      if (x < labels.width && (y == 0 || above[x - 1] != label || above[x] != row[x]))
        link(graph, label, row[x]);
      Region& region = graph.regions[label];
      const Box run{start, y, x, y + 1};
      region.box = region.size == 0 ? run : region.box.around(run);
      region.size += x - start;
    }
  }
}

}  // namespace

void Region::absorb(const Region& other) {
  box = box.around(other.box);
  size += other.size;
  blend(colour, other.colour, float(other.size) / size);
  blend(texture, other.texture, float(other.size) / size);
}

RegionGraph describe(const Segmentation& segmentation, const Planes<uint8_t>& colourBins,
                     const Planes<uint8_t>& textureBins) {
  const auto& [labels, count] = segmentation;
  RegionGraph graph{std::vector<Region>(count), std::vector<std::vector<int>>(count), labels.area()};
  outline(labels, graph);
  tally<kChannels, kColourBins>(labels, colourBins, graph.regions, &Region::colour);
  tally<kChannels * kAxes, kTextureBins>(labels, textureBins, graph.regions, &Region::texture);
  return graph;
}

float similarity(const Region& first, const Region& second, Strategy strategy, int imageArea) {
  // Size is 1 − pixels / area and fill is 1 − (box − pixels) / area, so the pixels cancel in their sum.
  const float sizeAndFill = 2 - float(first.box.around(second.box).area()) / imageArea;
  const float colour =
      strategy == Strategy::colourTextureSizeFill ? intersection(first.colour, second.colour) : 0;
  return colour + intersection(first.texture, second.texture) + sizeAndFill;
}

}  // namespace det::search
