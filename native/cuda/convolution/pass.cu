// The forward pass and the data gradient as implicit matrix products: a row is a target pixel, a column a
// target channel, and the depth runs over taps and source channels.
//
// A strided data gradient splits into phases, one for each remainder of a pixel's position by the stride.
// Within a phase every pixel has the same taps, so it is an ordinary convolution and multiplies no zeros.
#include <numeric>

#include "cuda/convolution/methods.h"
#include "cuda/convolution/product.h"
#include "cuda/convolution/target.h"
#include "cuda/launch.h"

namespace det::convolution {
namespace {

using gpu::Divisor;

constexpr int kMostSplits = 16;

/// One phase along one axis. Its `i`th position is the target's `index + i * period`, and there its `j`th tap
/// is the filter's `firstTap + j * tapStep`, which reads the source at `origin + i * stride + j * dilation`.
struct Phase {
  int index, taps, firstTap, origin;
};

struct Axis {
  int source, target, taps, padding;
  /// The forward convolution's stride in a data gradient, and 1 otherwise.
  int period;
  int tapStep, stride, dilation;
  /// The filter's own dilation, with the sign of the direction in which taps move over the source.
  int tapDistance;
  /// Every phase gets as many positions as the first, which has the most.
  Divisor phases{1}, positions{1};
  /// A phase with taps has one of these numbers of them.
  Divisor mostTaps{1}, fewerTaps{1};

  Axis(Window window, int64_t sourceExtent, int64_t targetExtent, Direction direction)
      : source(int(sourceExtent)), target(int(targetExtent)), taps(int(window.taps)) {
    const bool forward = direction == Direction::forward;
    // With one window any stride is right, and this one gives each phase a single tap.
    if (!forward && source == 1) window.stride = (window.taps - 1) * window.dilation + 1;
    padding = int(forward ? -window.padding : window.padding);
    period = forward ? 1 : int(window.stride);
    const int shared = std::gcd(period, int(window.dilation));
    tapStep = period / shared;
    stride = forward ? int(window.stride) : 1;
    tapDistance = int(forward ? window.dilation : -window.dilation);
    dilation = tapDistance / shared;
    phases = Divisor(minimum(period, target));
    positions = Divisor(int(divideUp(target, period)));
    mostTaps = Divisor(int(divideUp(taps, tapStep)));
    fewerTaps = Divisor(maximum(mostTaps.value() - 1, 1));
  }

  DET_INLINE Phase phase(int index) const {
    if (period == 1) return {0, taps, 0, padding};
    _Pragma("unroll 1") for (int tap = 0; tap < minimum(taps, tapStep); ++tap) {
      const int reach = index + padding + tap * tapDistance;
      if (reach % period == 0) return {index, (taps - tap + tapStep - 1) / tapStep, tap, reach / period};
    }
    return {index, 0, 0, 0};
  }
};

struct Problem {
  Axis y, x;
  const Chunk *source, *filter;
  int batch, columns;
  Divisor groupChunks, groups, columnTiles, splits;
  /// With splits, each one's sums go to `pixels` pixels of their own.
  Target target;
  int pixels;
};

/// Where a row's first tap reads the source. That may be outside, and then the chunk's index wraps around.
struct Origin {
  /// A coordinate from which no tap reaches the map.
  static constexpr int kFarOutside = -(1 << 30);

  int y, x;
  uint32_t chunk;
};

/// One block's share of a problem.
struct Tile {
  int firstColumn, firstRow, group, split;
  Phase y, x;

  __device__ __forceinline__ Tile(const Problem& p, int rows, int columns) {
    int rest = blockIdx.x;
    const auto take = [&](const Divisor& count) {
      const gpu::Division division = count.divide(rest);
      rest = division.quotient;
      return division.remainder;
    };
    firstColumn = take(p.columnTiles) * columns;
    group = take(p.groups);
    split = take(p.splits);
    x = p.x.phase(take(p.x.phases));
    y = p.y.phase(take(p.y.phases));
    firstRow = rest * rows;
  }

  __device__ __forceinline__ TargetPixel locate(const Problem& p, int row, Origin& origin) const {
    const auto [line, across] = p.x.positions.divide(firstRow + row);
    const auto [image, down] = p.y.positions.divide(line);
    const int targetY = y.index + down * p.y.period, targetX = x.index + across * p.x.period;
    const bool exists = image < p.batch && targetY < p.y.target && targetX < p.x.target;
    const TargetPixel pixel = exists ? p.target.pixel((image * p.y.target + targetY) * p.x.target + targetX)
                                     : TargetPixel{TargetPixel::kAbsent};
    origin.y = pixel.isComputed() ? y.origin + down * p.y.stride : Origin::kFarOutside;
    origin.x = x.origin + across * p.x.stride;
    const uint32_t source = (uint32_t(image) * p.y.source + origin.y) * p.x.source + origin.x;
    origin.chunk = (source * p.groups.value() + group) * p.groupChunks.value();
    return pixel;
  }
};

/// Each thread finishes kWidth channels of some rows, several at a time.
template <class P, int kWidth>
__device__ __forceinline__ void finishTile(const Problem& p, const Tile& tile,
                                           const typename P::Result& result) {
  constexpr int kTogether = 8, kAcross = P::kColumns / kWidth, kDown = P::kThreads / kAcross;
  const int column = threadIdx.x % kAcross * kWidth;
  if (tile.firstColumn + column >= p.columns) return;
  Target target = p.target;
  target.epilogue.output = target.epilogue.output + int64_t(tile.split) * p.pixels * target.channels;
  _Pragma("unroll 1") for (int first = threadIdx.x / kAcross; first < P::kRows; first += kDown * kTogether) {
    float sums[kTogether][kWidth];
    TargetPixel pixels[kTogether];
    DET_UNROLL
    for (int at = 0; at < kTogether; ++at) {
      result.read(first + at * kDown, column, sums[at]);
      pixels[at] = {result.notes[first + at * kDown]};
    }
    target.finish(sums, pixels, tile.group * p.columns + tile.firstColumn + column);
  }
}

template <class P>
__device__ __forceinline__ void convolve(const Problem& p) {
  const Tile tile(p, P::kRows, P::kColumns);
  gpu::awaitEarlierKernels();
  Origin origins[P::kRows / P::kCopyStep];
  bool hasWork = false;
  DET_UNROLL
  for (int copy = 0; copy < P::kRows / P::kCopyStep; ++copy) {
    hasWork |= tile.locate(p, P::copiedRow(copy), origins[copy]).isComputed();
  }
  hasWork = !p.target.maySkip() || __syncthreads_or(hasWork);

  const int groupChunks = p.groupChunks.value(), depth = tile.y.taps * tile.x.taps * groupChunks;
  const int steps = hasWork ? (depth + kStageChunks - 1) / kStageChunks : 0;
  const int splitSteps = p.splits.divide(steps + p.splits.value() - 1).quotient;
  const int firstStep = tile.split * splitSteps;
  const uint32_t columnChunks = p.y.taps * p.x.taps * groupChunks;
  const uint32_t firstFilterChunk =
      (tile.group * p.columns + tile.firstColumn + P::copiedRow(0)) * columnChunks +
      (tile.y.firstTap * p.x.taps + tile.x.firstTap) * groupChunks;
  const Divisor tapsAcross = tile.x.taps == p.x.mostTaps.value() ? p.x.mostTaps : p.x.fewerTaps;
  const auto fetch = [&](int step, Chunk* a, Chunk* b) {
    const int at = (firstStep + step) * kStageChunks + P::copiedChunk();
    const auto [tap, chunk] = p.groupChunks.divide(at);
    const auto [i, j] = tapsAcross.divide(tap);
    const uint32_t down = uint32_t(i) * p.y.dilation, across = uint32_t(j) * p.x.dilation;
    const uint32_t inSource = (down * p.x.source + across) * p.groups.value() * groupChunks + chunk;
    DET_UNROLL
    for (int copy = 0; copy < P::kRows / P::kCopyStep; ++copy) {
      const Origin& row = origins[copy];
      const bool inside = (row.y + down < uint32_t(p.y.source)) & (row.x + across < uint32_t(p.x.source));
      P::fill(a, copy, p.source, row.chunk + inSource, (at < depth) & inside);
    }
    const uint32_t inFilter =
        firstFilterChunk + (uint32_t(i) * p.y.tapStep * p.x.taps + uint32_t(j) * p.x.tapStep) * groupChunks +
        chunk;
    const int columnsLeft = at < depth ? p.columns - tile.firstColumn - P::copiedRow(0) : 0;
    DET_UNROLL
    for (int copy = 0; copy < P::kColumns / P::kCopyStep; ++copy) {
      P::fill(b, copy, p.filter, inFilter + copy * P::kCopyStep * columnChunks,
              copy * P::kCopyStep < columnsLeft);
    }
  };
  const auto& result = P::compute(minimum(splitSteps, steps - firstStep), fetch, [&](int row) {
    Origin unused;
    return tile.locate(p, row, unused).code;
  });
  p.columns % 4 == 0 ? finishTile<P, 4>(p, tile, result) : finishTile<P, 1>(p, tile, result);
}

template <class P>
__global__ void __launch_bounds__(P::kThreads, P::kBlocksEach)
    convolveTile(const __grid_constant__ Problem p) {
  if constexpr (P::kIsCompiled) convolve<P>(p);
}

/// Adds the splits' sums in their order, and applies the epilogue.
template <int kWidth>
struct JoinSplits {
  Target target;
  StoredInput partial;
  Divisor packets;
  int splits;
  int64_t size;

  __device__ void operator()(int64_t index) const {
    const auto [pixel, packet] = packets.divide(int(index));
    float sums[1][kWidth] = {};
    _Pragma("unroll 4") for (int split = 0; split < splits; ++split) {
      float values[kWidth];
      StoredInput{partial.data}.read(split * size + index * kWidth, values);
      DET_UNROLL
      for (int at = 0; at < kWidth; ++at) sums[0][at] += values[at];
    }
    const TargetPixel pixels[1] = {target.pixel(pixel)};
    target.finish(sums, pixels, packet * kWidth);
  }
};

}  // namespace

void convolveByProduct(const Call& call, Algorithm algorithm, const Pass& pass) {
  checkReach(pass);
  const Geometry& geometry = pass.geometry;
  const Map &from = pass.sourceMap(), &to = pass.targetMap();
  const PackedShape packed(algorithm, geometry, pass.direction);
  const Activations source{algorithm, pass.source, pass.batch * from.pixels(), geometry.groups,
                           packed.channels};
  const Axis y(geometry.y, from.height, to.height, pass.direction);
  const Axis x(geometry.x, from.width, to.width, pass.direction);
  const auto sizeFor = [&](int64_t batch) {
    return ProductSize{narrow(batch * y.positions.value() * x.positions.value()), packed.columns,
                       divideUp(y.mostTaps.value() * x.mostTaps.value() * packed.chunks, kStageChunks),
                       geometry.groups * y.phases.value() * x.phases.value()};
  };
  // Splits change the order of the sums. So that an image's result is the same in any batch, their number
  // follows the attribute `plannedBatch`.
  const ProductSize size = sizeFor(pass.batch);
  const ProductSize planned = sizeFor(call.attributes.integer("plannedBatch", 1, INT32_MAX, 1));
  const int forced = forcedSplits(call);
  const int splits = forced ? forced : chooseSchedule(call, algorithm, planned, 1, kMostSplits).splits;
  const int tile = chooseSchedule(call, algorithm, size, splits, splits).tile;

  const int64_t staged = source.stagedChunks(), values = pass.batch * to.size();
  Chunk* room =
      workspace<Chunk>(call, staged + (splits > 1 ? chunksFor(Algorithm::f32, splits * values) : 0));
  const Target target(call, pass);
  Problem problem{y,
                  x,
                  source.stage(call, room),
                  reinterpret_cast<const Chunk*>(pass.packed.data),
                  int(pass.batch),
                  int(packed.columns),
                  Divisor(source.groupChunks()),
                  Divisor(int(geometry.groups)),
                  Divisor(int(divideUp(packed.columns, kTiles[tile].columns))),
                  Divisor(splits),
                  target,
                  int(pass.batch * to.pixels())};
  const StoredOutput partial{reinterpret_cast<std::byte*>(room + staged)};
  if (splits > 1) problem.target.epilogue = {partial};
  withProduct<LineRows>(algorithm, tile, [&]<class P>(P) {
    gpu::launchGrid(call, {size.blocks(kTiles[tile]) * splits, P::kThreads, P::kSharedBytes}, convolveTile<P>,
                    problem);
  });
  if (splits == 1) return;
  withWidth<4>(to.channels, [&](auto width) {
    launch(call, narrow(values / width), splits,
           JoinSplits<width>{target, {partial.data}, Divisor(int(to.channels / width)), splits, values});
  });
}

}  // namespace det::convolution
