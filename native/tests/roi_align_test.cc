// Rows for RoIAlign and its gradient.
#include "tests/kernel_table.h"

namespace det::test {
namespace {

struct Alignment {
  int64_t batch, regions, rows, columns, channels;
  int samples;
  bool aligned;
  bool wild = false, sensitive = false;
};

const Alignment kAlignments[] = {{2, 9, 3, 2, 19, 2, true},
                                 {1, 40, 7, 7, 75, 2, false},
                                 {2, 12, 2, 3, 5, 0, true},
                                 {1, 12, 1, 1, 1, 0, false},
                                 {1, 6, 2, 2, 130, 9, true},
                                 {1, 8, 2, 2, 3, 2, false, true},
                                 {1, 8, 2, 2, 3, 0, true, true},
                                 {2, 0, 2, 2, 3, 2, true},
                                 {2, 9, 3, 2, 72, 0, true},
                                 {2, 9, 2, 3, 12, 3, false},
                                 {2, 9, 3, 2, 8, 2, true, false, true},
                                 {2, 20, 2, 2, 33, 0, true, false, true}};

constexpr int kLevels = 2;
constexpr int64_t kHeights[kLevels] = {23, 6}, kWidths[kLevels] = {26, 7};
constexpr double kScales[kLevels] = {0.5, 0.125};

/// The share of each pixel along one axis in one bin: the mean of a tent around each sample.
std::vector<double> shares(const Alignment& a, double from, double to, int bin, int64_t bins,
                           int64_t extent) {
  const double size = std::max(to - from, a.aligned ? 0. : 1.) / bins;
  const int samples = a.samples > 0 ? a.samples : size > 0 ? int(std::min(std::ceil(size), 256.)) : 0;
  std::vector<double> result(extent);
  for (int sample = 0; sample < samples; ++sample) {
    const double at = from - (a.aligned ? 0.5 : 0) + (bin + (sample + 0.5) / samples) * size;
    for (int pixel = 0; at >= -1 && at <= extent && pixel < extent; ++pixel) {
      result[pixel] += std::max(0., 1 - std::abs(std::clamp(at, 0., extent - 1.) - pixel)) / samples;
    }
  }
  return result;
}

/// Gives the forward row, then the gradient's row for each level.
Rows alignmentRows(const Alignment& a) {
  Tensor boxes = randomBoxes(a.batch, a.regions, 50, 1);
  // The shift takes some boxes over the top left edge, and keeps samples off the edges themselves.
  for (float& coordinate : boxes.values()) coordinate = coordinate * 1.013f - 6.37f;
  if (a.wild) boxes = withWildBoxes(boxes);
  const Tensor levels = a.wild ? randomIntegers({a.batch, a.regions}, 0, 0, 2)
                               : randomIntegers({a.batch, a.regions}, -1, kLevels, 2);
  Expected y = zeros({a.batch * a.regions, a.rows, a.columns, a.channels});
  const Tensor dy = Tensor::random(y.shape, 3);
  const auto gradient = dy.values();
  const Settings common{{"samples", {double(a.samples)}},
                        {"aligned", {double(a.aligned)}},
                        {"sensitive", {double(a.sensitive)}}};
  const int64_t groups = a.sensitive ? a.rows * a.columns : 1;
  Rows rows{{nameOf(y.shape), {boxes, levels}, common, {}, 1e-4, {2, 3, 4}}};
  for (int level = 0; level < kLevels; ++level) {
    const int64_t height = kHeights[level], width = kWidths[level];
    const double scale = kScales[level];
    Expected dx = zeros({a.batch, height, width, groups * a.channels});
    const auto map = numbersOf(rows[0].inputs.emplace_back(Tensor::random(dx.shape, level)));
    for (int64_t bin = 0; bin < a.batch * a.regions * a.rows * a.columns; ++bin) {
      const int64_t region = bin / (a.rows * a.columns);
      if (levels.values<int32_t>()[region] != level) continue;
      const auto box = boxes.values().subspan(region * 4);
      const auto down = shares(a, box[1] * scale, box[3] * scale, bin / a.columns % a.rows, a.rows, height);
      const auto across = shares(a, box[0] * scale, box[2] * scale, bin % a.columns, a.columns, width);
      for (int64_t pixel = 0; pixel < height * width; ++pixel) {
        const double weight = down[pixel / width] * across[pixel % width];
        for (int64_t c = 0; weight != 0 && c < a.channels; ++c) {
          const int64_t at =
              ((region / a.regions * height * width + pixel) * groups + bin % groups) * a.channels + c;
          y.values[bin * a.channels + c] += weight * map[at];
          dx.values[at] += weight * gradient[bin * a.channels + c];
        }
      }
    }
    rows[0].settings["scales"].push_back(scale);
    rows.push_back({rows[0].name, {boxes, levels, dy}, common, {dx}, 1e-4, {2}});
    rows.back().settings.insert({{"level", {double(level)}}, {"scale", {scale}}});
  }
  rows[0].outputs = {y};
  return rows;
}

DET_KERNEL_ROWS(roiAlign) {
  Rows rows;
  for (const Alignment& alignment : kAlignments) rows.push_back(alignmentRows(alignment).front());
  return rows;
}

DET_KERNEL_ROWS(roiAlignGradient) {
  Rows rows;
  for (const Alignment& alignment : kAlignments) {
    const Rows all = alignmentRows(alignment);
    rows.insert(rows.end(), all.begin() + 1, all.end());
  }
  return rows;
}

}  // namespace
}  // namespace det::test
