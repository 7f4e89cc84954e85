// Pooling of whole cells in the bins of regions, and its gradient: RoIPool, spatial pyramid pooling and
// position-sensitive pooling. Maps are NHWC.
#include "kernels/fill.h"
#include "kernels/kernels.h"
#include "kernels/math.h"
#include "kernels/raster.h"
#include "kernels/stored.h"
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

  /// Calls `visit(offset)` for each cell, row by row.
  template <class Visit>
  DET_INLINE void forEachCell(const Visit& visit) const {
    for (int64_t row = 0; row < rows; ++row) {
      for (int64_t column = 0; column < columns; ++column) visit(first + row * rowStep + column * columnStep);
    }
  }

  /// Calls `visit(g, lanes)` for each of kGroups lane groups of a cell. A lone group may hold just
  /// `channels`.
  template <int kGroups, class Visit>
  DET_INLINE static void forEachGroup(const float* cell, int64_t channels, const Visit& visit) {
    Floats values[kGroups];
    stored(cell).read(0, values, channels);
    DET_UNROLL
    for (int g = 0; g < kGroups; ++g) visit(g, values[g]);
  }

  /// The largest value or the mean of each channel.
  template <int kGroups>
  DET_INLINE void pool(const float* map, bool average, int64_t channels, Floats (&pooled)[kGroups]) const {
    const auto forEachValue = [&](const auto& visit) {
      forEachCell([&](int64_t at) { forEachGroup<kGroups>(map + at, channels, visit); });
    };
    DET_UNROLL
    for (int g = 0; g < kGroups; ++g) pooled[g] = splat(average ? 0.f : -kInfinity);
    if (!average) return forEachValue([&](int g, Floats value) { pooled[g] = maximum(pooled[g], value); });
    forEachValue([&](int g, Floats value) { pooled[g] += value; });
    DET_UNROLL
    for (int g = 0; g < kGroups; ++g) pooled[g] /= area();
  }

  /// The adjoint of `pool`. Of cells that tie for the largest value, the first takes the gradient.
  template <int kGroups>
  DET_INLINE void spread(const float* map, bool average, int64_t channels, const float* dy, float* dx) const {
    Floats shares[kGroups];
    stored(dy).read(0, shares, channels);
    if (average) {
      DET_UNROLL
      for (int g = 0; g < kGroups; ++g) shares[g] /= area();
      return forEachCell([&](int64_t at) { accumulate(dx + at, shares, channels); });
    }
    Floats best[kGroups];
    pool(map, false, channels, best);
    forEachCell([&](int64_t at) {
      Floats won[kGroups];
      forEachGroup<kGroups>(map + at, channels, [&](int g, Floats value) {
        const auto wins = value == best[g];
        won[g] = wins ? shares[g] : Floats{};
        shares[g] = wins ? Floats{} : shares[g];
      });
      accumulate(dx + at, won, channels);
    });
  }
};

/// The regions, and the square grids of bins that each is divided into.
struct Binning {
  Array<const int32_t> cells;
  int64_t batch, regions, bins = 0, height, width, depth, channels;
  int sides[kMaxGrids] = {};
  bool average, sensitive;
  /// [images, regions, bins]
  Raster everyBin{0, 0, 0};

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
    everyBin = Raster(batch, regions, bins);
  }

  DET_INLINE Bin bin(int64_t row) const {
    const auto [image, region, index] = everyBin.cell(row);
    int grid = 0, inGrid = index;
    for (; inGrid >= sides[grid] * sides[grid]; ++grid) inGrid -= sides[grid] * sides[grid];
    const int side = sides[grid];
    const int32_t* box = cells.data + (image * regions + region) * 4;
    const Span x(box[0], box[2], inGrid % side, side, width), y(box[1], box[3], inGrid / side, side, height);
    const int64_t corner = (image * height + y.begin) * width + x.begin;
    return {corner * depth + (sensitive ? index * channels : 0), y.end - y.begin, x.end - x.begin,
            width * depth, depth};
  }
};

struct Pooling {
  Binning binning;
  const float* map;
  float* y;

  template <class Width>
  DET_INLINE void operator()(Width width, int64_t row, int64_t begin, int64_t end) const {
    const Bin bin = binning.bin(row);
    float* to = y + row * binning.channels;
    forEachChannelBlock(width, begin, end, [&](auto groups, int64_t c, int64_t channels) {
      Floats pooled[decltype(groups)::kCount] = {};
      if (!bin.isEmpty()) bin.pool(map + c, binning.average, channels, pooled);
      stored(to).write(c, pooled, channels);
    });
  }
};

struct Spreading {
  Binning binning;
  const float *map, *dy;
  float* dx;

  template <class Width>
  DET_INLINE void operator()(Width width, int64_t image, int64_t item, int64_t begin, int64_t end) const {
    const int64_t row = image * binning.regions * binning.bins + item;
    const Bin bin = binning.bin(row);
    if (bin.isEmpty()) return;
    const float* from = dy + row * binning.channels;
    forEachChannelBlock(width, begin, end, [&](auto groups, int64_t c, int64_t channels) {
      bin.spread<decltype(groups)::kCount>(map + c, binning.average, channels, from + c, dx + c);
    });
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
  launchWideRows<(kLanes > 1 ? 8 : 4)>(call, binning.everyBin.size(), binning.channels, 8,
                                       Pooling{binning, map.data, y.data});
}

/// cells, dy [N·R, bins, C], map → the map's gradient. The attributes are roiPool's.
void roiPoolGradient(const Call& call) {
  const auto dy = call.input<float>(1, {kAny, kAny, kAny});
  const auto map = call.input<float>(2, {kAny, kAny, kAny, kAny});
  const auto dx = call.output<float>(0, {map.shape[0], map.shape[1], map.shape[2], map.shape[3]});
  const Binning binning(call, map.shape, dy.shape);
  fillWithZeros(call, dx);
  launchWideScatter<4>(call, binning.batch, binning.regions * binning.bins, binning.channels,
                       Spreading{binning, map.data, dy.data, dx.data});
}

}  // namespace det::kernels
