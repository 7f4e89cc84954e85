// RoIAlign over a pyramid of NHWC maps, and its gradient.
#include <algorithm>
#include <numeric>
#include <vector>

#include "kernels/fill.h"
#include "kernels/kernels.h"
#include "kernels/raster.h"
#include "kernels/weighted.h"
#include "launch.h"

namespace det::kernels {
namespace {

constexpr int kMaxLevels = 8;
constexpr int kMaxSamples = 256;
constexpr int64_t kMaxSide = 1 << 30;

/// A bin's samples are taken this many at a time along each axis.
constexpr int kSamplesAtOnce = 2;
constexpr int kMaxTaps = 2 * kSamplesAtOnce;

/// The pixels along one axis that some of a bin's samples touch. Samples often share pixels, which are listed
/// once. Loops over taps are unrolled, so that a GPU keeps them in registers. Spare taps repeat a pixel with
/// no weight.
struct alignas(16) Taps {
  int32_t pixels[kMaxTaps] = {};
  float weights[kMaxTaps] = {};
  /// All of the bin's, along this axis.
  int samples = 0;
  int count = 0;

  /// Adds a sample at a position on the map.
  DET_INLINE void sample(float at, int extent) {
    // More than a pixel outside the map, samples count as zero.
    if (!(at >= -1 && at <= float(extent)) || extent == 0) return;
    at = clamp(at, 0.f, float(extent - 1));
    const int low = minimum(int(at), extent - 1);
    add(low, (1 - (at - float(low))) / float(samples));
    add(minimum(low + 1, extent - 1), (at - float(low)) / float(samples));
  }

  DET_INLINE void add(int32_t pixel, float weight) {
    bool isNew = true;
    DET_UNROLL
    for (int tap = 0; tap < kMaxTaps; ++tap) {
      const bool isHere = isNew && (tap == count || pixels[tap] == pixel);
      pixels[tap] = isHere || tap >= count ? pixel : pixels[tap];
      weights[tap] = isHere ? weights[tap] + weight : weights[tap];
      count += isHere && tap == count;
      isNew &= !isHere;
    }
  }

  /// Calls `visit(pixel, weight)` for each tap.
  template <bool kWithSpares = false, class Visit>
  DET_INLINE void forEach(const Visit& visit) const {
    DET_UNROLL
    for (int tap = 0; tap < kMaxTaps; ++tap) {
      if ((kWithSpares ? 0 : tap) < count) visit(pixels[tap], weights[tap]);
    }
  }
};

/// The pixels where some of a bin's rows and columns cross.
struct Patch {
  const Taps &down, &across;
  /// As offsets into a batch of maps: the bin's channels in its map's first pixel, and the steps from there.
  int64_t origin;
  int rowStep, columnStep;
  /// Whether it is the first of its bin's.
  bool isFirst;

  /// Calls `visit(offset, weight)` with each pixel's share of the bin's average.
  template <bool kWithSpares = false, class Visit>
  DET_INLINE void forEachPixel(const Visit& visit) const {
    down.forEach([&](int32_t row, float rowWeight) {
      across.forEach<kWithSpares>([&](int32_t column, float columnWeight) {
        visit(origin + uint32_t(row * rowStep + column * columnStep), rowWeight * columnWeight);
      });
    });
  }

  /// With the spare taps a row has no branches, so a GPU starts all its loads together.
  template <int kGroups>
  DET_INLINE void pool(StoredInput map, int64_t count, Floats (&sums)[kGroups]) const {
    forEachPixel<kLanes == 1>(
        [&](int64_t offset, float weight) { addWeighted(sums, weight, map + offset, count); });
  }

  /// The adjoint of `pool`.
  template <int kGroups>
  DET_INLINE void spread(float* map, int64_t count, const Floats (&gradients)[kGroups]) const {
    forEachPixel(
        [&](int64_t offset, float weight) { accumulateWeighted(map + offset, weight, gradients, count); });
  }
};

/// A map that is left out has no pixels.
struct Level {
  int height, width;
  float scale;
};

/// Where each bin of each region samples its map. Regions are counted through the batch, and bins through
/// them.
struct Sampling {
  const float* boxes;
  const int32_t* levelOf;
  int64_t batch, regions, rows, columns, channels;
  int samples;
  bool aligned, sensitive;
  /// [regions of the batch, rows, columns]
  Raster bins;
  gpu::Divisor regionsOfImage{1};
  Level levels[kMaxLevels] = {};
  /// For each region, the first taps of each row of bins, and then of each column.
  Taps* firstTaps = nullptr;
  /// The bins in the order in which to take them, or null for their own.
  int32_t* order = nullptr;

  Sampling(const Call& call, const int64_t* pooled)
      : rows(pooled[1]),
        columns(pooled[2]),
        channels(pooled[3]),
        samples(int(call.attributes.integer("samples", 0, kMaxSamples))),
        aligned(call.attributes.integer("aligned", 0, 1)),
        sensitive(call.attributes.integer("sensitive", 0, 1)),
        bins(pooled[0], rows, columns) {
    const auto given = call.input<float>(0, {kAny, kAny, 4});
    boxes = given.data, batch = given.shape[0], regions = given.shape[1];
    regionsOfImage = divisorOf(regions);
    levelOf = call.input<int32_t>(1, {batch, regions}).data;
    require(pooled[0] == batch * regions, "there must be one grid of bins for each region");
  }

  void setLevel(int64_t index, const int64_t* map, float scale) {
    require(maximum(map[1], map[2]) <= kMaxSide && map[1] * map[2] * map[3] <= INT32_MAX,
            "the map is too large");
    levels[index] = {int(map[1]), int(map[2]), scale};
  }

  /// The maps' channels.
  DET_INLINE int64_t depth() const { return sensitive ? rows * columns * channels : channels; }
  DET_INLINE int64_t binsOfImage() const { return regions * rows * columns; }
  DET_INLINE int64_t binAt(int64_t position) const { return order ? order[position] : position; }

  /// Sorted bins lie all over `pooled`, where the processor cannot guess the next. This names one to it.
  DET_INLINE void prefetchBin([[maybe_unused]] const float* pooled, [[maybe_unused]] int64_t position,
                              [[maybe_unused]] int64_t begin, [[maybe_unused]] int64_t end) const {
#if DET_LANES > 1
    constexpr int64_t kBinsAhead = 2;
    if (!order || position + kBinsAhead >= batch * binsOfImage()) return;
    const float* bin = pooled + order[position + kBinsAhead] * channels;
    for (int64_t c = begin; c < end; c += kCacheLine) __builtin_prefetch(bin + c);
#endif
  }

  /// The index of a region's level, or −1 where that has no pixels.
  DET_INLINE int levelIndex(int64_t region) const {
    const int32_t index = levelOf[region];
    return index >= 0 && index < kMaxLevels && levels[index].height > 0 ? index : -1;
  }

  /// The samples from `first` on of a line of bins: a row, or from `rows` on a column.
  DET_INLINE Taps taps(int64_t region, int line, int first) const {
    Taps taps;
    if (levelIndex(region) < 0) return taps;
    const Level level = levels[levelIndex(region)];
    const bool isRow = line < rows;
    const float* edges = boxes + region * 4 + isRow;
    // Pixel centres lie at half-integers. The first RoIAlign left that out and widened small boxes instead;
    // weights that were trained with it need the same.
    const float shift = aligned ? 0.5f : 0.f, least = aligned ? 0.f : 1.f;
    const float start = edges[0] * level.scale - shift;
    const float size =
        maximum(edges[2] * level.scale - shift - start, least) / float(int(isRow ? rows : columns));
    taps.samples = samples > 0 ? samples : size > 0 ? int(ceilf(minimum(size, float(kMaxSamples)))) : 0;
    for (int sample = first; sample < minimum(first + kSamplesAtOnce, taps.samples); ++sample) {
      const float inBins =
          float(isRow ? line : line - int(rows)) + (float(sample) + 0.5f) / float(taps.samples);
      taps.sample(start + inBins * size, isRow ? level.height : level.width);
    }
    return taps;
  }

  /// Calls `visit(patch)` with patches of a level that add up to one bin: at least one, which may be empty.
  template <class Visit>
  DET_INLINE void forEachPatch(Cell bin, int levelIndex, const Visit& visit) const {
    const int region = bin.grid, row = bin.row, column = int(rows) + bin.column;
    const Taps* lines = firstTaps + region * (rows + columns);
    const Level level = levels[levelIndex];
    const int columnStep = int(depth()), rowStep = int(level.width * depth());
    const int64_t origin = int64_t(regionsOfImage.divide(region).quotient) * (level.height * rowStep) +
                           (sensitive ? (row * columns + bin.column) * channels : 0);
    Taps y = lines[row];
    for (int i = 0;; y = taps(region, row, i)) {
      Taps x = lines[column];
      for (int j = 0;; x = taps(region, column, j)) {
        visit(Patch{y, x, origin, rowStep, columnStep, i + j == 0});
        if ((j += kSamplesAtOnce) >= x.samples || y.count == 0) break;
      }
      if ((i += kSamplesAtOnce) >= y.samples) break;
    }
  }
};

/// A few squares of so many pixels a side, with 256 channels, fit a core's own cache.
constexpr int64_t kTileSide = 8;

/// Sorts each image's bins by the tile of the pyramid in which they start. Maps outgrow the cache, and in
/// this order each pixel comes from memory about once, however many regions cover it.
void orderByTile(const Sampling& s) {
  int64_t firstTile[kMaxLevels + 1] = {1};
  for (int index = 0; index < kMaxLevels; ++index) {
    const Level level = s.levels[index];
    firstTile[index + 1] =
        firstTile[index] + divideUp(level.height, kTileSide) * divideUp(level.width, kTileSide);
  }
  for (int64_t n = 0; n < s.batch; ++n) {
    const auto forEachBin = [&](const auto& visit) {
      int64_t bin = n * s.binsOfImage();
      for (int64_t region = n * s.regions; region < (n + 1) * s.regions; ++region) {
        const Taps* lines = s.firstTaps + region * (s.rows + s.columns);
        const int index = s.levelIndex(region);
        const int64_t first = index < 0 ? 0 : firstTile[index];
        const int64_t across = index < 0 ? 0 : divideUp(s.levels[index].width, kTileSide);
        for (int64_t row = 0; row < s.rows; ++row) {
          const int64_t band = first + lines[row].pixels[0] / kTileSide * across;
          for (int64_t column = 0; column < s.columns; ++column) {
            visit(bin++, band + lines[s.rows + column].pixels[0] / kTileSide);
          }
        }
      }
    };
    std::vector<int64_t> next(firstTile[kMaxLevels] + 1);
    forEachBin([&](int64_t, int64_t tile) { ++next[tile]; });
    std::exclusive_scan(next.begin(), next.end(), next.begin(), n * s.binsOfImage());
    forEachBin([&](int64_t bin, int64_t tile) { s.order[next[tile]++] = int32_t(bin); });
  }
}

/// Fills in the taps and the order.
Sampling prepared(const Call& call, Sampling s) {
  constexpr int64_t kLeastChannelsToOrder = 32, kWordsOfTaps = sizeof(Taps) / sizeof(int32_t);
  const Raster lines(1, s.batch * s.regions, s.rows + s.columns);
  const int64_t count = lines.size();
  // A GPU takes all bins at once, and for few channels the sorting would cost more than the pooling.
  const bool isOrdered = kLanes > 1 && s.channels >= kLeastChannelsToOrder;
  int32_t* words = workspace<int32_t>(call, count * kWordsOfTaps + (isOrdered ? s.bins.size() : 0));
  s.firstTaps = reinterpret_cast<Taps*>(words);
  s.order = isOrdered ? words + count * kWordsOfTaps : nullptr;
  launch(call, count, 64, [=] DET_BODY(int64_t at) {
    const Cell line = lines.cell(at);
    s.firstTaps[at] = s.taps(line.row, line.column, 0);
  });
  if (isOrdered) orderByTile(s);
  return s;
}

struct Pooling {
  Sampling s;
  StoredOutput y;
  StoredInput maps[kMaxLevels] = {};

  template <class Width>
  DET_INLINE void operator()(Width width, int64_t position, int64_t begin, int64_t end) const {
    const int64_t index = s.binAt(position);
    const Cell bin = s.bins.cell(index);
    const int level = maximum(s.levelIndex(bin.grid), 0);
    const StoredOutput to = y + index * s.channels;
    if constexpr (kLanes == 1) {
      // The output may have 16 bits, so the sums stay in registers from patch to patch.
      Floats sums[Width::kCount] = {};
      s.forEachPatch(bin, level, [&](const Patch& patch) {
        withKnownType(maps[level], [&](StoredInput map) { patch.pool(map + begin, kLanes, sums); });
      });
      to.write(begin, sums);
    } else {
      // The CPU has many blocks of channels, which share the work of finding a patch.
      s.prefetchBin(y.as<float>(), position, begin, end);
      s.forEachPatch(bin, level, [&](const Patch& patch) {
        forEachChannelBlock(width, begin, end, [&](auto groups, int64_t c, int64_t count) {
          Floats sums[decltype(groups)::kCount] = {};
          if (!patch.isFirst) to.read(c, sums, count);
          patch.pool(maps[level] + c, count, sums);
          to.write(c, sums, count);
        });
      });
    }
  }
};

struct Spreading {
  Sampling s;
  StoredInput dy;
  float* dx;

  template <class Width>
  DET_INLINE void operator()(Width width, int64_t image, int64_t item, int64_t begin, int64_t end) const {
    const int64_t position = image * s.binsOfImage() + item, index = s.binAt(position);
    const Cell bin = s.bins.cell(index);
    const int level = s.levelIndex(bin.grid);
    if (level < 0) return;
    s.prefetchBin(dy.as<float>(), position, begin, end);
    s.forEachPatch(bin, level, [&](const Patch& patch) {
      forEachChannelBlock(width, begin, end, [&](auto groups, int64_t c, int64_t count) {
        Floats gradients[decltype(groups)::kCount];
        dy.read(index * s.channels + c, gradients, count);
        patch.spread(dx + c, count, gradients);
      });
    });
  }
};

}  // namespace

/// boxes [N, R, 4] in image pixels, levels i32 [N, R], then one map [N, H, W, C] a level → [N·R, rows,
/// columns, C]. A box whose level is not in the pyramid gives zeros.
/// Attributes: scales (map pixels an image pixel, one a level), samples (a bin's side; 0 adapts), aligned,
/// sensitive (the maps have rows·columns·C channels, and each bin reads its own C).
void roiAlign(const Call& call) {
  const auto y = storedOutput(call, 0, {kAny, kAny, kAny, kAny});
  Pooling pooling{Sampling(call, y.shape), y};
  Sampling& s = pooling.s;
  const int count = int(call.inputs.size()) - 2;
  require(count <= kMaxLevels, "there are too many levels");
  const auto scales = call.attributes.list("scales", count);
  for (int level = 0; level < count; ++level) {
    const auto map = storedInput(call, 2 + level, {s.batch, kAny, kAny, s.depth()});
    pooling.maps[level] = map;
    s.setLevel(level, map.shape, float(scales[level]));
  }
  s = prepared(call, s);
  int64_t bins = s.bins.size();
#if DET_LANES > 1
  // A mask head's list of regions is mostly padding, whose bins are cheaper to clear than to visit.
  if (!s.order) {
    int64_t regions = s.batch * s.regions;
    while (regions > 0 && s.levelIndex(regions - 1) < 0) --regions;
    const int64_t used = regions * s.rows * s.columns;
    std::fill(pooling.y.as<float>() + used * s.channels, pooling.y.as<float>() + bins * s.channels, 0.f);
    bins = used;
  }
#endif
  launchWideRows<8>(call, bins, s.channels, 4, pooling, pooling.maps[0].widest());
}

/// boxes, levels, dy [N·R, rows, columns, C] → the gradient [N, H, W, C] of one level's map.
/// Attributes: level, scale, samples, aligned, sensitive.
void roiAlignGradient(const Call& call) {
  const auto dy = storedInput(call, 2, {kAny, kAny, kAny, kAny});
  Sampling given(call, dy.shape);
  const auto dx = call.output<float>(0, {given.batch, kAny, kAny, given.depth()});
  given.setLevel(call.attributes.integer("level", 0, kMaxLevels - 1), dx.shape,
                 call.attributes.number("scale"));
  const Sampling s = prepared(call, given);
  fillWithZeros(call, dx);
  launchWideScatter<8>(call, s.batch, s.binsOfImage(), s.channels, Spreading{s, dy, dx.data});
}

}  // namespace det::kernels
