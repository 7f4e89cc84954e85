// RoIAlign over a pyramid of NHWC maps, and its gradient.
#include "kernels/fill.h"
#include "kernels/kernels.h"
#include "launch.h"

namespace det::kernels {
namespace {

constexpr int kMaxLevels = 8;
constexpr int kMaxSamples = 256;

/// The two pixels on either side of a coordinate, and the second one's weight.
struct Neighbours {
  int64_t low, high;
  float weight;
};

/// False when the coordinate is more than a pixel outside the map, where samples count as zero.
DET_INLINE bool findNeighbours(float coordinate, int64_t extent, Neighbours& found) {
  if (!(coordinate >= -1 && coordinate <= float(extent)) || extent == 0) return false;
  coordinate = clamp(coordinate, 0.f, float(extent - 1));
  found.low = minimum(int64_t(coordinate), extent - 1);
  found.high = minimum(found.low + 1, extent - 1);
  found.weight = coordinate - float(found.low);
  return true;
}

/// The four pixels around one sample, as offsets into an image, with their shares of the bin's average.
struct Corners {
  int64_t offsets[4];
  float weights[4];
};

struct Level {
  int64_t height, width;
  float scale;
};

struct Grid {
  int64_t rows, columns, channels;
  int samples;
  bool aligned;

  Grid(const Attributes& attributes, const int64_t* pooled)
      : rows(pooled[1]),
        columns(pooled[2]),
        channels(pooled[3]),
        samples(int(attributes.integer("samples", 0, kMaxSamples))),
        aligned(attributes.integer("aligned", 0, 1)) {}

  DET_INLINE int samplesAcross(float bin) const {
    return samples > 0 ? samples : bin > 0 ? int(ceilf(minimum(bin, float(kMaxSamples)))) : 0;
  }

  /// Calls `visit(corners)` for each sample of one bin of a box.
  template <class Visit>
  DET_INLINE void forEachSample(const float* box, int64_t bin, Level level, const Visit& visit) const {
    // Pixel centres lie at half-integers. The first RoIAlign left that out and widened small boxes instead;
    // weights that were trained with it need the same.
    const float shift = aligned ? 0.5f : 0.f, least = aligned ? 0.f : 1.f;
    const float left = box[0] * level.scale - shift, top = box[1] * level.scale - shift;
    const float binWidth = maximum(box[2] * level.scale - shift - left, least) / float(columns);
    const float binHeight = maximum(box[3] * level.scale - shift - top, least) / float(rows);
    const int across = samplesAcross(binWidth), down = samplesAcross(binHeight);
    const float share = 1.f / float(maximum(across * down, 1));
    Neighbours y, x;
    for (int i = 0; i < down; ++i) {
      const float row = top + (float(bin / columns) + (float(i) + 0.5f) / float(down)) * binHeight;
      if (!findNeighbours(row, level.height, y)) continue;
      for (int j = 0; j < across; ++j) {
        const float column = left + (float(bin % columns) + (float(j) + 0.5f) / float(across)) * binWidth;
        if (!findNeighbours(column, level.width, x)) continue;
        const int64_t upper = y.low * level.width, lower = y.high * level.width;
        const float above = (1 - y.weight) * share, below = y.weight * share;
        visit(Corners{{(upper + x.low) * channels, (upper + x.high) * channels, (lower + x.low) * channels,
                       (lower + x.high) * channels},
                      {above * (1 - x.weight), above * x.weight, below * (1 - x.weight), below * x.weight}});
      }
    }
  }
};

struct Pyramid {
  int count;
  const float* maps[kMaxLevels];
  Level levels[kMaxLevels];
};

}  // namespace

/// boxes [N, R, 4] in image pixels, levels i32 [N, R], then one map [N, H, W, C] a level → [N·R, rows,
/// columns, C]. A box whose level is not in the pyramid gives zeros.
/// Attributes: scales (map pixels an image pixel, one a level), samples (a bin's side; 0 adapts), aligned.
void roiAlign(const Call& call) {
  const auto boxes = call.input<float>(0, {kAny, kAny, 4});
  const int64_t batch = boxes.shape[0], regions = boxes.shape[1];
  const auto levels = call.input<int32_t>(1, {batch, regions});
  const auto y = call.output<float>(0, {batch * regions, kAny, kAny, kAny});
  const Grid grid(call.attributes, y.shape);
  Pyramid pyramid{int(call.inputs.size()) - 2, {}, {}};
  require(pyramid.count <= kMaxLevels, "there are too many levels");
  const auto scales = call.attributes.list("scales", pyramid.count);
  for (int level = 0; level < pyramid.count; ++level) {
    const auto map = call.input<float>(2 + level, {batch, kAny, kAny, grid.channels});
    pyramid.maps[level] = map.data;
    pyramid.levels[level] = {map.shape[1], map.shape[2], float(scales[level])};
  }
  const int64_t bins = grid.rows * grid.columns;
  launchRows(call, batch * regions * bins, grid.channels, 4,
             [=] DET_BODY(int64_t row, int64_t begin, int64_t end) {
               float* to = y.data + row * grid.channels;
               for (int64_t c = begin; c < end; c += kLanes) store(to + c, Floats{}, end - c);
               const int64_t region = row / bins;
               const int32_t index = levels.data[region];
               if (index < 0 || index >= pyramid.count) return;
               const Level level = pyramid.levels[index];
               const float* image =
                   pyramid.maps[index] + region / regions * level.height * level.width * grid.channels;
               grid.forEachSample(boxes.data + region * 4, row % bins, level, [=](const Corners corners) {
                 for (int64_t c = begin; c < end; c += kLanes) {
                   Floats sum = load(to + c, end - c);
                   for (int k = 0; k < 4; ++k)
                     sum += corners.weights[k] * load(image + corners.offsets[k] + c, end - c);
                   store(to + c, sum, end - c);
                 }
               });
             });
}

/// boxes, levels, dy [N·R, rows, columns, C] → the gradient [N, H, W, C] of one level's map.
/// Attributes: level, scale, samples, aligned.
void roiAlignGradient(const Call& call) {
  const auto boxes = call.input<float>(0, {kAny, kAny, 4});
  const int64_t batch = boxes.shape[0], regions = boxes.shape[1];
  const auto levels = call.input<int32_t>(1, {batch, regions});
  const auto dy = call.input<float>(2, {batch * regions, kAny, kAny, kAny});
  const Grid grid(call.attributes, dy.shape);
  const auto dx = call.output<float>(0, {batch, kAny, kAny, grid.channels});
  const int64_t index = call.attributes.integer("level", 0, kMaxLevels - 1);
  const Level level{dx.shape[1], dx.shape[2], call.attributes.number("scale")};
  const int64_t bins = grid.rows * grid.columns;
  fillWithZeros(call, dx);
  launchScatter(call, batch, regions * bins, grid.channels,
                [=] DET_BODY(int64_t n, int64_t item, int64_t begin, int64_t end) {
                  const int64_t region = n * regions + item / bins;
                  if (levels.data[region] != index) return;
                  const float* from = dy.data + (n * regions * bins + item) * grid.channels;
                  float* image = dx.data + n * level.height * level.width * grid.channels;
                  grid.forEachSample(boxes.data + region * 4, item % bins, level, [=](const Corners corners) {
                    for (int64_t c = begin; c < end; c += kLanes) {
                      const Floats gradient = load(from + c, end - c);
                      for (int k = 0; k < 4; ++k)
                        accumulate(image + corners.offsets[k] + c, corners.weights[k] * gradient, end - c);
                    }
                  });
                });
}

}  // namespace det::kernels
