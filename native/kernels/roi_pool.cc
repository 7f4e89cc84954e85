// Pooling of whole cells in the bins of regions, and its gradient: RoIPool, spatial pyramid pooling and
// position-sensitive pooling. Maps are NHWC.
#include "kernels/channel_blocks.h"
#include "kernels/fill.h"
#include "kernels/kernels.h"
#include "kernels/math.h"
#include "launch.h"

namespace det::kernels {
namespace {

constexpr int kMaxGrids = 8;
constexpr int kMaxSide = 1024;

/// The cells along one axis that a bin covers. Its edges round outwards, so neighbours may share a cell.
struct Span {
  int64_t begin, end;

  /// Bin number `bin` of the `side` that divide the cells from `from` up to `to`.
  DET_INLINE Span(int64_t from, int64_t to, int bin, int side, int64_t extent) {
    // In float32, as in the original code, whose rounding now and then adds a cell.
    const float size = float(to - from) / float(side);
    begin = clamp<int64_t>(from + int64_t(floorf(float(bin) * size)), 0, extent);
    end = to > from ? clamp<int64_t>(from + int64_t(ceilf(float(bin + 1) * size)), 0, extent) : begin;
  }
};

/// A rectangle of cells, as offsets into a batch of maps.
struct Bin {
  int64_t first, rows, columns, rowStep, columnStep;

  DET_INLINE bool isEmpty() const { return rows <= 0 || columns <= 0; }
  DET_INLINE float area() const { return float(rows * columns); }

  /// Calls `visit(g, offset)` for each of kGroups lane groups of each cell, row by row.
  template <int kGroups, class Visit>
  DET_INLINE void forEachGroup(const Visit& visit) const {
    for (int64_t row = 0; row < rows; ++row) {
      for (int64_t column = 0; column < columns; ++column) {
        const int64_t cell = first + row * rowStep + column * columnStep;
        DET_UNROLL
        for (int g = 0; g < kGroups; ++g) visit(g, cell + g * kLanes);
      }
    }
  }

  /// The largest value or the mean of each channel. A lone group may hold just `channels`.
  template <int kGroups>
  DET_INLINE void pool(const float* map, bool average, int64_t channels, Floats (&pooled)[kGroups]) const {
    DET_UNROLL
    for (int g = 0; g < kGroups; ++g) pooled[g] = splat(average ? 0.f : -kInfinity);
    if (!average) {
      return forEachGroup<kGroups>(
          [&](int g, int64_t at) { pooled[g] = maximum(pooled[g], load(map + at, channels)); });
    }
    forEachGroup<kGroups>([&](int g, int64_t at) { pooled[g] += load(map + at, channels); });
    DET_UNROLL
    for (int g = 0; g < kGroups; ++g) pooled[g] /= area();
  }

  /// The adjoint of `pool`. Of cells that tie for the largest value, the first takes the gradient.
  template <int kGroups>
  DET_INLINE void spread(const float* map, bool average, int64_t channels, const float* dy, float* dx) const {
    Floats shares[kGroups];
    DET_UNROLL
    for (int g = 0; g < kGroups; ++g) shares[g] = load(dy + g * kLanes, channels);
    if (average) {
      DET_UNROLL
      for (int g = 0; g < kGroups; ++g) shares[g] /= area();
      return forEachGroup<kGroups>([&](int g, int64_t at) { accumulate(dx + at, shares[g], channels); });
    }
    Floats best[kGroups];
    pool(map, false, channels, best);
    forEachGroup<kGroups>([&](int g, int64_t at) {
      const auto wins = load(map + at, channels) == best[g];
      accumulate(dx + at, wins ? shares[g] : Floats{}, channels);
      shares[g] = wins ? Floats{} : shares[g];
    });
  }
};

/// The regions, and the square grids of bins that each is divided into.
struct Binning {
  Array<const int32_t> cells;
  int64_t batch, regions, bins = 0, height, width, depth, channels;
  int sides[kMaxGrids] = {};
  bool average, sensitive;

  Binning(const Call& call, const int64_t* map, const int64_t* pooled)
      : cells(call.input<int32_t>(0, {map[0], kAny, 4})),
        batch(map[0]),
        regions(cells.shape[1]),
        height(map[1]),
        width(map[2]),
        depth(map[3]),
        channels(pooled[2]),
        average(call.attributes.integer("average", 0, 1)),
        sensitive(call.attributes.integer("sensitive", 0, 1)) {
    const auto given = call.attributes.list("sides");
    require(!given.empty() && given.size() <= kMaxGrids, "there must be from 1 to 8 grids");
    for (size_t grid = 0; grid < given.size(); ++grid) {
      sides[grid] = int(checkedInteger(given[grid], 1, kMaxSide, "sides"));
      bins += sides[grid] * sides[grid];
    }
    require(pooled[0] == batch * regions && pooled[1] == bins, "there must be a row for each bin");
    require(depth == (sensitive ? bins : 1) * channels, "the map's channels do not fit the bins'");
  }

  DET_INLINE Bin bin(int64_t image, int64_t region, int64_t index) const {
    int grid = 0, inGrid = int(index);
    for (; inGrid >= sides[grid] * sides[grid]; ++grid) inGrid -= sides[grid] * sides[grid];
    const int side = sides[grid];
    const int32_t* box = cells.data + region * 4;
    const Span x(box[0], box[2], inGrid % side, side, width), y(box[1], box[3], inGrid / side, side, height);
    const int64_t corner = (image * height + y.begin) * width + x.begin;
    return {corner * depth + (sensitive ? index * channels : 0), y.end - y.begin, x.end - x.begin,
            width * depth, depth};
  }
};

}  // namespace

/// cells i32 [N, R, 4] (each region's left and top, and one past its right and bottom), map [N, H, W, C] →
/// [N·R, bins, C]. A bin that covers no cell of the map gives zeros.
/// Attributes: sides (of each grid, whose bins follow one another row by row), average (or else the largest),
/// sensitive (the map has bins·C channels, and each bin reads its own C).
void roiPool(const Call& call) {
  const auto map = call.input<float>(1, {kAny, kAny, kAny, kAny});
  const auto y = call.output<float>(0, {kAny, kAny, kAny});
  const Binning binning(call, map.shape, y.shape);
  launchRows(call, y.shape[0] * binning.bins, binning.channels, 8,
             [=] DET_BODY(int64_t row, int64_t begin, int64_t end) {
               const int64_t region = row / binning.bins;
               const Bin bin = binning.bin(region / binning.regions, region, row % binning.bins);
               float* to = y.data + row * binning.channels;
               forEachChannelBlock(begin, end, [&](auto groups, int64_t c, int64_t channels) {
                 Floats pooled[decltype(groups)::kCount] = {};
                 if (!bin.isEmpty()) bin.pool(map.data + c, binning.average, channels, pooled);
                 DET_UNROLL
                 for (int g = 0; g < decltype(groups)::kCount; ++g) {
                   store(to + c + g * kLanes, pooled[g], channels);
                 }
               });
             });
}

/// cells, dy [N·R, bins, C], map → the map's gradient. The attributes are roiPool's.
void roiPoolGradient(const Call& call) {
  const auto dy = call.input<float>(1, {kAny, kAny, kAny});
  const auto map = call.input<float>(2, {kAny, kAny, kAny, kAny});
  const auto dx = call.output<float>(0, {map.shape[0], map.shape[1], map.shape[2], map.shape[3]});
  const Binning binning(call, map.shape, dy.shape);
  fillWithZeros(call, dx);
  launchScatter(call, binning.batch, binning.regions * binning.bins, binning.channels,
                [=] DET_BODY(int64_t n, int64_t item, int64_t begin, int64_t end) {
                  const int64_t region = n * binning.regions + item / binning.bins,
                                index = item % binning.bins;
                  const Bin bin = binning.bin(n, region, index);
                  if (bin.isEmpty()) return;
                  const float* from = dy.data + (region * binning.bins + index) * binning.channels;
                  forEachChannelBlock(begin, end, [&](auto groups, int64_t c, int64_t channels) {
                    bin.spread<decltype(groups)::kCount>(map.data + c, binning.average, channels, from + c,
                                                         dx.data + c);
                  });
                });
}

}  // namespace det::kernels
