// The gradient of a small filter, in float32. Encoding its operands would cost more than multiplying them,
// and most of each panel would be padding. Here a tile's rows are values of a patch, and its vectors are
// filters.
//
// Each stripe of lines has its own sums, as [value of a patch][filter]. The stripes depend on the shape
// alone.
#include "cpu/convolution/copy.h"
#include "cpu/convolution/method.h"
#include "cpu/convolution/numbers.h"
#include "cpu/convolution/partition.h"

namespace det::convolution {
namespace {

constexpr int64_t kStripePixels = 512, kMostStripes = 64;
constexpr int kMostRows = 12;

constexpr int rowsFor(int vectors) { return std::min(kMostRows, kTileRows * kTileVectors / vectors); }

/// One line of dy, the line of x under one row of taps, and the sums that their product adds to.
struct LineProduct {
  const float *x, *dy;
  float* sums;
  int64_t pixels, xStep, dyStep, sumsStep;
};

template <int kRows, int kVectors>
void addTile(const LineProduct& product) {
  Floats sums[kRows][kVectors] = {};
  const float *x = product.x, *dy = product.dy;
  for (int64_t left = product.pixels; left > 0; --left, x += product.xStep, dy += product.dyStep)
    multiplyWord<Float32>(sums, x, 1, dy);
  float* const totals = product.sums;
  const int64_t step = product.sumsStep;
  DET_UNROLL
  for (int index = 0; index < kRows * kVectors; ++index) {
    float* total = totals + index / kVectors * step + index % kVectors * kLanes;
    store(total, load(total) + sums[index / kVectors][index % kVectors]);
  }
}

/// By a tile's vectors and rows, less one.
constexpr auto kTiles = []<int... kIndex>(std::integer_sequence<int, kIndex...>) {
  return std::array{
      addTile<std::min(kIndex % kMostRows + 1, rowsFor(kIndex / kMostRows + 1)), kIndex / kMostRows + 1>...};
}(std::make_integer_sequence<int, kTileVectors * kMostRows>());

/// Covers `run` values of a patch and all the filters with tiles. Lanes past the last filter are never read.
void addLine(const LineProduct& whole, int64_t run) {
  LineProduct tile = whole;
  for (int64_t filter = 0; filter < whole.dyStep; filter += kPanel) {
    const int vectors = int(divideUp(minimum(kPanel, whole.dyStep - filter), kLanes));
    tile.dy = whole.dy + filter;
    for (int64_t first = 0, tiles = divideUp(run, rowsFor(vectors)); tiles > 0; --tiles) {
      const int64_t rows = divideUp(run - first, tiles);
      tile.x = whole.x + first;
      tile.sums = whole.sums + first * whole.sumsStep + filter;
      kTiles[(vectors - 1) * kMostRows + rows - 1](tile);
      first += rows;
    }
  }
}

bool supports(const Geometry& geometry) {
  const Window& x = geometry.x;
  return geometry.groups == 1 && x.dilation == 1 && x.stride <= x.taps && x.padding < x.taps;
}

int64_t packedFloats(const Format&, const Geometry&, Direction) {
  throw std::invalid_argument("the algorithm computes only the filter's gradient");
}

void filterGradient(Device& device, const Format&, const FilterGradient& gradient) {
  const auto& [geometry, input, output] = static_cast<const Layer&>(gradient);
  const int64_t run = geometry.x.taps * input.channels, step = roundUp(geometry.filters, kLanes);
  const int64_t size = geometry.filterSize() * step, lines = gradient.batch * output.height;
  const Cut stripes(lines, 1, maximum(divideUp(kStripePixels, output.width), divideUp(lines, kMostStripes)));
  float* const partial = device.workspace<float>(stripes.blocks * size);

  const int64_t xStep = geometry.x.stride * input.channels, margin = geometry.x.padding * input.channels;
  const int64_t xLength = input.width * input.channels, dyLength = output.width * output.channels;
  const int64_t xRoom = roundUp(maximum(margin + xLength, output.width * xStep + run), kLanes) + kLanes;
  device.parallelFor(stripes.blocks, [&](int64_t stripe, int thread) {
    float* const x = device.scratch<float>(thread, xRoom + dyLength + 2 * kLanes);
    float *const dy = x + xRoom, *const sums = partial + stripe * size;
    std::fill_n(x, xRoom + dyLength + 2 * kLanes, 0.f);
    std::fill_n(sums, size, 0.f);
    const Range some = stripes.block(stripe);
    for (int64_t line = some.begin; line < some.end; ++line) {
      const int64_t top = line % output.height * geometry.y.stride - geometry.y.padding;
      const Range taps = inside(top, geometry.y.dilation, geometry.y.taps, input.height);
      copyVectors(gradient.dy + line * dyLength, dyLength, dy);
      for (int64_t tap = taps.begin; tap < taps.end; ++tap) {
        copyVectors(gradient.x + input.offset(line / output.height, top + tap * geometry.y.dilation, 0),
                    xLength, x + margin);
        addLine({x, dy, sums + tap * run * step, output.width, xStep, geometry.filters, step}, run);
      }
    }
  });

  const Cut values(geometry.filterSize(), kLanes,
                   roundUp(divideUp(kTaskProducts / 4, stripes.blocks * step), kLanes));
  device.parallelFor(values.blocks, [&](int64_t task, int) {
    const Range some = values.block(task);
    for (int64_t value = some.begin; value < some.end; ++value) {
      for (int64_t filter = 0; filter < geometry.filters; filter += kLanes) {
        Floats sum{};
        for (int64_t stripe = 0; stripe < stripes.blocks; ++stripe)
          sum += load(partial + stripe * size + value * step + filter);
        for (int64_t lane = 0; lane < minimum<int64_t>(kLanes, geometry.filters - filter); ++lane)
          gradient.dw[(filter + lane) * geometry.filterSize() + value] = sum[lane];
      }
    }
  });
}

}  // namespace

constinit const Method kThin{supports, packedFloats, nullptr, nullptr, filterGradient};

}  // namespace det::convolution
