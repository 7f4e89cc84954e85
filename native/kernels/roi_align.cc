// RoIAlign over a pyramid of NHWC maps, and its gradient.
#include "kernels/fill.h"
#include "kernels/kernels.h"
#include "kernels/unroll.h"
#include "launch.h"

namespace det::kernels {
namespace {

constexpr int kMaxLevels = 8;
constexpr int kMaxSamples = 256;

/// A bin's samples are taken this many at a time along each axis.
constexpr int kSamplesAtOnce = 2;
constexpr int kMaxTaps = 2 * kSamplesAtOnce;
/// This many lane groups of channels stay in registers.
constexpr int kGroupsAtOnce = kLanes > 1 ? 8 : 1;

/// The pixels along one axis that some samples touch. Samples often share pixels, which are listed once.
struct Taps {
  int count = 0;
  int64_t pixels[kMaxTaps];
  float weights[kMaxTaps];

  /// Takes the samples from `first` on, of the `samples` that lie evenly in bin number `bin`.
  DET_INLINE Taps(float start, float binSize, int64_t bin, int first, int samples, int64_t extent) {
    for (int sample = first; sample < minimum(first + kSamplesAtOnce, samples); ++sample) {
      float at = start + (float(bin) + (float(sample) + 0.5f) / float(samples)) * binSize;
      // More than a pixel outside the map, samples count as zero.
      if (!(at >= -1 && at <= float(extent)) || extent == 0) continue;
      at = clamp(at, 0.f, float(extent - 1));
      const int64_t low = minimum(int64_t(at), extent - 1);
      add(low, (1 - (at - float(low))) / float(samples));
      add(minimum(low + 1, extent - 1), (at - float(low)) / float(samples));
    }
  }

  DET_INLINE void add(int64_t pixel, float weight) {
    int tap = 0;
    while (tap < count && pixels[tap] != pixel) ++tap;
    if (tap == count) pixels[count] = pixel, weights[count++] = 0;
    weights[tap] += weight;
  }
};

/// Pixels, as offsets into an image, with their shares of a bin's average.
struct Patch {
  int count = 0;
  int64_t offsets[kMaxTaps * kMaxTaps];
  float weights[kMaxTaps * kMaxTaps];

  /// Adds the patch's weighted sum to `bin`, for kGroups lane groups. A lone group may hold just `channels`.
  template <int kGroups>
  DET_INLINE void pool(const float* image, float* bin, int64_t channels = kLanes) const {
    Floats sums[kGroups];
    DET_UNROLL
    for (int g = 0; g < kGroups; ++g) sums[g] = load(bin + g * kLanes, channels);
    for (int k = 0; k < count; ++k) {
      DET_UNROLL
      for (int g = 0; g < kGroups; ++g)
        sums[g] += weights[k] * load(image + offsets[k] + g * kLanes, channels);
    }
    DET_UNROLL
    for (int g = 0; g < kGroups; ++g) store(bin + g * kLanes, sums[g], channels);
  }

  /// The adjoint of `pool`.
  template <int kGroups>
  DET_INLINE void spread(float* image, const float* bin, int64_t channels = kLanes) const {
    Floats gradients[kGroups];
    DET_UNROLL
    for (int g = 0; g < kGroups; ++g) gradients[g] = load(bin + g * kLanes, channels);
    for (int k = 0; k < count; ++k) {
      float* to = image + offsets[k];
      const float weight = weights[k];
      DET_UNROLL
      for (int g = 0; g < kGroups; ++g) accumulate(to + g * kLanes, weight * gradients[g], channels);
    }
  }
};

constexpr int kBlock = kGroupsAtOnce * kLanes;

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

  /// Calls `visit(patch)` with patches that add up to one bin of a box.
  template <class Visit>
  DET_INLINE void forEachPatch(const float* box, int64_t bin, Level level, const Visit& visit) const {
    // Pixel centres lie at half-integers. The first RoIAlign left that out and widened small boxes instead;
    // weights that were trained with it need the same.
    const float shift = aligned ? 0.5f : 0.f, least = aligned ? 0.f : 1.f;
    const float left = box[0] * level.scale - shift, top = box[1] * level.scale - shift;
    const float binWidth = maximum(box[2] * level.scale - shift - left, least) / float(columns);
    const float binHeight = maximum(box[3] * level.scale - shift - top, least) / float(rows);
    const int across = samplesAcross(binWidth), down = samplesAcross(binHeight);
    for (int i = 0; i < down; i += kSamplesAtOnce) {
      const Taps y(top, binHeight, bin / columns, i, down, level.height);
      for (int j = 0; j < across && y.count > 0; j += kSamplesAtOnce) {
        const Taps x(left, binWidth, bin % columns, j, across, level.width);
        Patch patch;
        for (int row = 0; row < y.count; ++row) {
          for (int column = 0; column < x.count; ++column) {
            patch.offsets[patch.count] = (y.pixels[row] * level.width + x.pixels[column]) * channels;
            patch.weights[patch.count++] = y.weights[row] * x.weights[column];
          }
        }
        visit(patch);
      }
    }
  }
};

struct Pyramid {
  int count;
  const float* maps[kMaxLevels];
  Level levels[kMaxLevels];
};

/// For each image, its regions by level and then in bands from top to bottom. Maps outgrow the cache, and
/// neighbours share most of their pixels.
const int32_t* orderByPlace(const Call& call, Array<const float> boxes, Array<const int32_t> levels) {
  constexpr float kBandPixels = 64, kMaxCoordinate = 16383;
  const int64_t regions = levels.shape[1];
  int32_t* keys = workspace<int32_t>(call, 2 * levels.size);
  int32_t* order = keys + levels.size;
  launch(call, levels.size, 4, [=] DET_BODY(int64_t region) {
    const float* box = boxes.data + region * 4;
    const float x = minimum(kMaxCoordinate, maximum(0.f, (box[0] + box[2]) / 2));
    const float y = minimum(kMaxCoordinate, maximum(0.f, (box[1] + box[3]) / 2));
    keys[region] =
        clamp(levels.data[region], -1, +kMaxLevels) << 22 | int32_t(y / kBandPixels) << 14 | int32_t(x);
  });
  // Counting the regions that come before each one costs far less than pooling it.
  launch(call, levels.size, regions, [=] DET_BODY(int64_t region) {
    const int64_t first = region / regions * regions;
    int32_t rank = 0;
    for (int64_t other = first; other < region; ++other) rank += keys[other] <= keys[region];
    for (int64_t other = region; other < first + regions; ++other) rank += keys[other] < keys[region];
    order[first + rank] = int32_t(region - first);
  });
  return order;
}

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
  const int32_t* order = orderByPlace(call, boxes, levels);
  launchRows(call, batch * regions * bins, grid.channels, 4,
             [=] DET_BODY(int64_t row, int64_t begin, int64_t end) {
               const int64_t region = row / bins / regions * regions + order[row / bins];
               float* to = y.data + (region * bins + row % bins) * grid.channels;
               for (int64_t c = begin; c < end; c += kLanes) store(to + c, Floats{}, end - c);
               const int32_t index = levels.data[region];
               if (index < 0 || index >= pyramid.count) return;
               const Level level = pyramid.levels[index];
               const float* image =
                   pyramid.maps[index] + region / regions * level.height * level.width * grid.channels;
               grid.forEachPatch(boxes.data + region * 4, row % bins, level, [=](const Patch& patch) {
                 int64_t c = begin;
                 for (; c + kBlock <= end; c += kBlock) patch.pool<kGroupsAtOnce>(image + c, to + c);
                 for (; c < end; c += kLanes) patch.pool<1>(image + c, to + c, end - c);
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
  const int32_t* order = orderByPlace(call, boxes, levels);
  fillWithZeros(call, dx);
  launchScatter(call, batch, regions * bins, grid.channels,
                [=] DET_BODY(int64_t n, int64_t item, int64_t begin, int64_t end) {
                  const int64_t region = n * regions + order[n * regions + item / bins];
                  if (levels.data[region] != index) return;
                  const float* from = dy.data + (region * bins + item % bins) * grid.channels;
                  float* image = dx.data + n * level.height * level.width * grid.channels;
                  grid.forEachPatch(boxes.data + region * 4, item % bins, level, [=](const Patch& patch) {
                    int64_t c = begin;
                    for (; c + kBlock <= end; c += kBlock) patch.spread<kGroupsAtOnce>(image + c, from + c);
                    for (; c < end; c += kLanes) patch.spread<1>(image + c, from + c, end - c);
                  });
                });
}

}  // namespace det::kernels
