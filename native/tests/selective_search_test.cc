// Each step of Selective Search against a plain version of its definition.
#include "search/selective_search.h"

#include <gtest/gtest.h>

#include <cmath>
#include <map>
#include <numeric>
#include <random>
#include <set>

#include "search/grouping.h"
#include "search/ranking.h"

namespace det::search {
namespace {

/// Rectangles of random colours, with noise.
struct Picture {
  int width, height;
  std::vector<uint8_t> rgb;

  Picture(int width, int height, int noise) : width(width), height(height), rgb(width * height * 3, 99) {
    std::minstd_rand random(width * 1000 + height);
    for (int patch = 0; patch < 30; ++patch) {
      const int left = random() % width, top = random() % height, side = 3 + random() % 20;
      for (int channel = 0; channel < 3; ++channel) {
        const int level = random() % (256 - noise);
        for (int y = top; y < std::min(top + side, height); ++y)
          for (int x = left; x < std::min(left + side, width); ++x)
            rgb[(y * width + x) * 3 + channel] = level;
      }
    }
    for (uint8_t& level : rgb) level += random() % (noise + 1);
  }

  Image image() const { return {rgb.data(), width, height}; }
};

const Picture kPictures[] = {{1, 1, 0}, {1, 70, 9}, {90, 1, 9}, {2, 2, 90}, {53, 41, 0}, {47, 59, 30}};

template <class T>
int at(const Planes<T>& planes, int plane, int x, int y) {
  return planes.row(plane, std::clamp(y, 0, planes.height - 1))[std::clamp(x, 0, planes.width - 1)];
}

TEST(SelectiveSearch, ConvertsToPublishedColours) {
  struct Known {
    uint8_t rgb[3];
    double hsv[3], lab[3];
  };
  const Known colours[] = {{{0, 0, 0}, {0, 0, 0}, {0, 0, 0}},
                           {{255, 255, 255}, {0, 0, 1}, {100, 0, 0}},
                           {{128, 128, 128}, {0, 0, 0.502}, {53.59, 0, 0}},
                           {{255, 0, 0}, {0, 1, 1}, {53.24, 80.09, 67.20}},
                           {{0, 255, 0}, {120, 1, 1}, {87.73, -86.18, 83.18}},
                           {{0, 0, 255}, {240, 1, 1}, {32.30, 79.19, -107.86}},
                           {{255, 0, 255}, {300, 1, 1}, {60.32, 98.23, -60.82}},
                           {{255, 165, 0}, {38.82, 1, 1}, {74.94, 23.93, 78.95}},
                           {{70, 130, 180}, {207.27, 0.611, 0.706}, {52.47, -4.08, -32.19}}};
  for (const auto& [rgb, hsv, lab] : colours) {
    const auto ourHsv = convert({rgb, 1, 1}, ColourSpace::hsv),
               ourLab = convert({rgb, 1, 1}, ColourSpace::lab);
    for (int channel = 0; channel < 3; ++channel) {
      EXPECT_NEAR(ourHsv.values[channel], hsv[channel] * 255 / (channel ? 1 : 360), 0.6);
      EXPECT_NEAR(ourLab.values[channel], channel ? lab[channel] + 128 : lab[channel] * 2.55, 0.7);
    }
  }
}

TEST(SelectiveSearch, SmoothsWithAGaussian) {
  for (const Picture& picture : kPictures) {
    const auto channels = convert(picture.image(), ColourSpace::hsv);
    const auto smoothed = smooth(channels);
    for (int index = 0; index < 3 * channels.area(); ++index) {
      const int x = index % picture.width, y = index / picture.width % picture.height;
      double sum = 0, total = 0;
      for (int down = -4; down <= 4; ++down) {
        for (int right = -4; right <= 4; ++right) {
          const double weight = std::exp(-(down * down + right * right) / (2 * 0.8 * 0.8));
          sum += weight * at(channels, index / channels.area(), x + right, y + down);
          total += weight;
        }
      }
      // The taps are whole 256ths, which moves the sharpest step by under 1%.
      ASSERT_NEAR(double(smoothed.values[index]) / kStepsPerLevel, sum / total, 2);
    }
  }
}

/// Felzenszwalb and Huttenlocher's algorithm with no sets: a merger relabels every pixel.
std::vector<int32_t> plainSegments(const Planes<int16_t>& smoothed, int scale, int minSize) {
  const int width = smoothed.width, area = smoothed.area();
  std::vector<std::array<int, 3>> edges;
  const auto addEdge = [&](int from, int to) {
    double squares = 0;
    for (int plane = 0; plane < 3; ++plane)
      squares += std::pow(smoothed.values[plane * area + from] - smoothed.values[plane * area + to], 2);
    edges.push_back({int(std::sqrt(float(squares))), from, to});
  };
  for (int pixel = 0; pixel < area; ++pixel) {
    if (pixel % width + 1 < width) addEdge(pixel, pixel + 1);
    if (pixel + width < area) addEdge(pixel, pixel + width);
  }
  std::ranges::sort(edges);
  std::vector<int32_t> labels(area), inner(area), sizes(area, 1);
  std::iota(labels.begin(), labels.end(), 0);
  for (const bool bySize : {false, true}) {
    for (const auto& [weight, from, to] : edges) {
      const int first = labels[from], second = labels[to];
      const auto accepts = [&, weight = weight](int label) {
        return weight <= inner[label] + double(scale) * kStepsPerLevel / sizes[label];
      };
      const bool joins =
          bySize ? sizes[first] < minSize || sizes[second] < minSize : accepts(first) && accepts(second);
      if (first == second || !joins) continue;
      std::ranges::replace(labels, second, first);
      sizes[first] += sizes[second];
      inner[first] = weight;
    }
  }
  std::map<int, int> numbers;
  for (int32_t& label : labels) label = numbers.try_emplace(label, int(numbers.size())).first->second;
  return labels;
}

TEST(SelectiveSearch, SegmentsAsThePlainAlgorithmDoes) {
  for (const Picture& picture : kPictures) {
    const auto smoothed = smooth(convert(picture.image(), ColourSpace::hsv));
    for (const auto& [scale, minSize] : {std::pair{0, 1}, {50, 1}, {50, 50}, {300, 8}}) {
      const Segmentation found = segment(PixelGraph(smoothed), scale, minSize);
      EXPECT_EQ(found.labels.values, plainSegments(smoothed, scale, minSize));
      EXPECT_EQ(found.regions, std::ranges::max(found.labels.values) + 1);
    }
  }
}

/// A region measured from its pixels, by the paper's definitions.
struct PlainRegion {
  Box box{INT32_MAX, INT32_MAX, 0, 0};
  double size = 0;
  std::vector<double> colour = std::vector<double>(75), texture = std::vector<double>(240);

  void add(const Planes<uint8_t>& channels, const Planes<int16_t>& smoothed, int x, int y) {
    box = box.around({x, y, x + 1, y + 1});
    ++size;
    for (int channel = 0; channel < 3; ++channel) {
      ++colour[channel * 25 + at(channels, channel, x, y) * 25 / 256];
      int histogram = channel * 4;
      for (const auto& [right, down] : {std::pair{1, 0}, {0, 1}, {1, 1}, {1, -1}}) {
        const double slope =
            at(smoothed, channel, x + right, y + down) - at(smoothed, channel, x - right, y - down);
        ++texture[20 * histogram++ + 10 + std::clamp(int(std::floor(slope / kTextureBinSteps)), -10, 9)];
      }
    }
  }

  double similarity(const PlainRegion& other, Strategy strategy, double area) const {
    double sum = 1 - (size + other.size) / area;
    sum += 1 - (box.around(other.box).area() - size - other.size) / area;
    for (int bin = 0; bin < 240; ++bin)
      sum += std::min(texture[bin] / size, other.texture[bin] / other.size) / 12;
    if (strategy == Strategy::textureSizeFill) return sum;
    for (int bin = 0; bin < 75; ++bin)
      sum += std::min(colour[bin] / size, other.colour[bin] / other.size) / 3;
    return sum;
  }
};

/// Measures every region and pair afresh before each merger.
std::vector<Box> plainGroups(const Planes<uint8_t>& channels, Segmentation segmentation, Strategy strategy) {
  const auto smoothed = smooth(channels);
  auto& [labels, count] = segmentation;
  std::vector<Box> boxes;
  for (;; ++count) {
    std::vector<PlainRegion> regions(count);
    std::set<std::pair<int, int>> pairs;
    for (int y = 0; y < labels.height; ++y) {
      for (int x = 0; x < labels.width; ++x) {
        const int label = at(labels, 0, x, y);
        regions[label].add(channels, smoothed, x, y);
        for (const int other : {at(labels, 0, x + 1, y), at(labels, 0, x, y + 1)})
          if (other != label) pairs.emplace(label, other);
      }
    }
    while (int(boxes.size()) < count) boxes.push_back(regions[boxes.size()].box);
    if (pairs.empty()) return boxes;
    const auto [first, second] = std::ranges::max(pairs, {}, [&](const auto& pair) {
      return regions[pair.first].similarity(regions[pair.second], strategy, labels.area());
    });
    for (const int part : {first, second}) std::ranges::replace(labels.values, part, count);
  }
}

TEST(SelectiveSearch, GroupsAsThePlainAlgorithmDoes) {
  size_t compared = 0;
  for (const Picture& picture : kPictures) {
    const auto channels = convert(picture.image(), ColourSpace::lab);
    const auto smoothed = smooth(channels);
    const Segmentation segmentation = segment(PixelGraph(smoothed), 20, 20);
    const RegionGraph graph = describe(segmentation, colourBins(channels), textureBins(smoothed));
    for (const Strategy strategy : {Strategy::colourTextureSizeFill, Strategy::textureSizeFill}) {
      const std::vector<Box> boxes = group(graph, strategy);
      EXPECT_EQ(boxes, plainGroups(channels, segmentation, strategy));
      compared += boxes.size();
    }
  }
  EXPECT_GT(compared, 200u);
}

bool overlapsMuch(const Box& a, const Box& b) {
  const Box common{std::max(a.x1, b.x1), std::max(a.y1, b.y1), std::min(a.x2, b.x2), std::min(a.y2, b.y2)};
  return common.x1 < common.x2 && common.y1 < common.y2 &&
         100.0 * common.area() / (a.area() + b.area() - common.area()) > kNearCopyPercent;
}

TEST(SelectiveSearch, RanksEachBoxOnceWithNearCopiesLast) {
  std::minstd_rand random;
  std::vector<std::vector<Box>> hierarchies(2);
  std::set<std::array<int, 4>> different;
  for (int index = 0; index < 900; ++index) {
    const int x = random() % 3, y = random() % 3, right = 3 + random() % 70, bottom = 3 + random() % 20;
    hierarchies[index % 2].push_back({x, y, right, bottom});
    different.insert({x, y, right, bottom});
  }
  const std::vector<Box> ranked = rank(hierarchies, 1000);
  ASSERT_EQ(ranked.size(), different.size());
  std::vector<bool> isCopy;
  for (auto box = ranked.begin(); box != ranked.end(); ++box) {
    EXPECT_EQ(different.erase({box->x1, box->y1, box->x2, box->y2}), 1u);
    isCopy.push_back(
        std::any_of(ranked.begin(), box, [&](const Box& other) { return overlapsMuch(*box, other); }));
  }
  EXPECT_TRUE(std::is_sorted(isCopy.begin(), isCopy.end()) && isCopy.back());
  EXPECT_EQ(rank(hierarchies, 50), std::vector(ranked.begin(), ranked.begin() + 50));
}

TEST(SelectiveSearch, RanksTheTopOfAHierarchyFirstOnAverage) {
  std::vector<std::vector<Box>> hierarchies(1);
  for (int x = 0; x < 1000; ++x) hierarchies[0].push_back({x, 0, x + 1, 1});
  const std::vector<Box> best = rank(hierarchies, 100);
  EXPECT_GT(std::ranges::count_if(best, [](const Box& box) { return box.x1 >= 800; }), 70);
}

TEST(SelectiveSearch, GivesTheSameBoxesWithAnyThreads) {
  Device one(1), three(3);
  for (const Picture& picture : kPictures) {
    const std::vector<Box> boxes = selectiveSearch(picture.image(), 2000, one);
    EXPECT_EQ(boxes, selectiveSearch(picture.image(), 2000, three));
    EXPECT_EQ(std::ranges::count(boxes, Box{0, 0, picture.width, picture.height}), 1);
  }
}

}  // namespace
}  // namespace det::search
