// The forward pass and the data gradient as implicit matrix products: a row is a target pixel, a column a
// target channel, and the depth runs over taps and source channels.
//
// A strided data gradient splits into phases, one for each remainder of a pixel's position by the stride.
// Within a phase every pixel has the same taps, so it is an ordinary convolution and multiplies no zeros.
#include <numeric>

#include "cuda/convolution/methods.h"
#include "cuda/convolution/product.h"
#include "cuda/divisor.h"

namespace det::convolution {
namespace {

using gpu::Divisor;

/// One phase along one axis. Its `i`th position is the target's `phase + i * phases`, and there its `j`th tap
/// is the filter's `firstTap + j * tapStep`, which reads the source at `origin + i * stride + j * dilation`.
struct Phase {
  int positions, taps, firstTap, origin;
};

struct Axis {
  int source, target, taps, padding;
  /// The forward convolution's stride in a data gradient, and 1 otherwise.
  int period, phases;
  int tapStep, stride, dilation;
  /// The filter's own dilation, with the sign of the direction in which taps move over the source.
  int tapDistance;

  Axis(Window window, int64_t sourceExtent, int64_t targetExtent, Direction direction)
      : source(int(sourceExtent)), target(int(targetExtent)), taps(int(window.taps)) {
    const bool forward = direction == Direction::forward;
    // With one window any stride is right, and this one gives each phase a single tap.
    if (!forward && source == 1) window.stride = (window.taps - 1) * window.dilation + 1;
    padding = int(forward ? -window.padding : window.padding);
    period = forward ? 1 : int(window.stride);
    phases = minimum(period, target);
    const int shared = std::gcd(period, int(window.dilation));
    tapStep = period / shared;
    stride = forward ? int(window.stride) : 1;
    tapDistance = int(forward ? window.dilation : -window.dilation);
    dilation = tapDistance / shared;
  }

  DET_INLINE Phase phase(int index) const {
    const int positions = (target - index + period - 1) / period;
    for (int tap = 0; tap < minimum(taps, tapStep); ++tap) {
      const int reach = index + padding + tap * tapDistance;
      if (reach % period == 0) return {positions, (taps - tap + tapStep - 1) / tapStep, tap, reach / period};
    }
    return {positions, 0, 0, 0};
  }
};

struct Problem {
  Axis y, x;
  const Chunk *source, *filter;
  Divisor groupChunks;
  int batch, groups, columns;
  int columnTiles;
  Array<const int32_t> counts;
  Epilogue epilogue;
};

/// A row of the product: its image, and its position within the phase.
struct Pixel {
  int image, y, x;
};

/// One block's share of a problem.
struct Tile {
  int firstColumn, firstRow, group, phaseY, phaseX;
  Phase y, x;

  __device__ __forceinline__ Tile(const Problem& p, int side) {
    unsigned rest = blockIdx.x;
    const auto take = [&](int count) {
      const int index = int(rest % unsigned(count));
      rest /= unsigned(count);
      return index;
    };
    firstColumn = take(p.columnTiles) * side;
    group = take(p.groups);
    phaseX = take(p.x.phases);
    phaseY = take(p.y.phases);
    firstRow = int(rest) * side;
    y = p.y.phase(phaseY);
    x = p.x.phase(phaseX);
  }

  __device__ __forceinline__ Pixel pixel(int row) const {
    const int line = (firstRow + row) / x.positions;
    return {line / y.positions, line % y.positions, (firstRow + row) % x.positions};
  }
};

/// What the threads need to know of a row. One thread works it out for all.
struct Row {
  static constexpr int64_t kAbsent = -1;
  /// A coordinate from which no tap reaches the map.
  static constexpr int kFarOutside = -(1 << 30);

  /// The offset of the pixel's values in the target.
  int64_t target;
  /// The first tap's place in the source. It may be outside, and then its chunk's index wraps around.
  int y, x;
  uint32_t chunk;

  DET_INLINE bool isComputed() const { return y != kFarOutside; }
};

__device__ __forceinline__ Row describeRow(const Problem& p, const Tile& tile, int row) {
  const Pixel pixel = tile.pixel(row);
  if (pixel.image >= p.batch) return {Row::kAbsent, Row::kFarOutside, 0, 0};
  const int64_t targetLine = int64_t(pixel.image) * p.y.target + tile.phaseY + pixel.y * p.y.period;
  const int64_t target =
      (targetLine * p.x.target + tile.phaseX + pixel.x * p.x.period) * p.groups * p.columns;
  if (!isCounted(p.counts, p.batch, pixel.image)) return {target, Row::kFarOutside, 0, 0};
  const int y = tile.y.origin + pixel.y * p.y.stride, x = tile.x.origin + pixel.x * p.x.stride;
  const uint32_t source = (uint32_t(pixel.image) * p.y.source + y) * p.x.source + x;
  return {target, y, x, (source * p.groups + tile.group) * p.groupChunks.value()};
}

/// Each thread finishes one channel of some rows, a few at a time so that their reads overlap.
template <class P>
__device__ __forceinline__ void finishTile(const Problem& p, int group, int firstColumn, const Row* rows,
                                           const typename P::Result& result) {
  constexpr int kTogether = 8;
  const int column = threadIdx.x % P::kSide;
  if (firstColumn + column >= p.columns) return;
  const int channel = group * p.columns + firstColumn + column;
  for (int first = threadIdx.x / P::kSide * kTogether; first < P::kSide;
       first += P::kThreads / P::kSide * kTogether) {
    float sums[kTogether][1];
    int64_t targets[kTogether];
    bool allComputed = true;
    DET_UNROLL
    for (int at = 0; at < kTogether; ++at) {
      sums[at][0] = result.sums[first + at][column];
      targets[at] = rows[first + at].target;
      allComputed &= rows[first + at].isComputed();
    }
    if (allComputed) {
      p.epilogue.finish(sums, targets, channel);
      continue;
    }
    _Pragma("unroll 1") for (int row = first; row < first + kTogether; ++row) {
      float sum[1][1] = {{result.sums[row][column]}};
      if (rows[row].isComputed()) {
        p.epilogue.finish(sum, &rows[row].target, channel);
      } else if (rows[row].target != Row::kAbsent) {
        p.epilogue.output[rows[row].target + channel] = 0;
      }
    }
  }
}

/// The rows' descriptions follow the product's own shared memory.
template <class P>
__global__ void __launch_bounds__(P::kThreads, P::kBlocksEach)
    convolveTile(const __grid_constant__ Problem p) {
  const Tile tile(p, P::kSide);
  Row* rows = reinterpret_cast<Row*>(gpu::sharedMemory<char>() + P::kSharedBytes);
  const bool describes = threadIdx.x < P::kSide;
  if (describes) rows[threadIdx.x] = describeRow(p, tile, threadIdx.x);
  const bool hasWork = __syncthreads_or(describes && rows[threadIdx.x].isComputed());

  const int groupChunks = p.groupChunks.value(), depth = tile.y.taps * tile.x.taps * groupChunks;
  const uint32_t columnChunks = p.y.taps * p.x.taps * groupChunks;
  const uint32_t firstFilterChunk = (tile.group * p.columns + tile.firstColumn) * columnChunks +
                                    (tile.y.firstTap * p.x.taps + tile.x.firstTap) * groupChunks;
  const Divisor tapsAcross(maximum(tile.x.taps, 1));
  const auto fetch = [&](int step, Chunk* a, Chunk* b) {
    const int at = step * kStageChunks + P::copiedChunk();
    const auto [tap, chunk] = p.groupChunks.divide(at);
    const auto [i, j] = tapsAcross.divide(tap);
    const uint32_t down = uint32_t(i) * p.y.dilation, across = uint32_t(j) * p.x.dilation;
    const uint32_t inSource = (down * p.x.source + across) * p.groups * groupChunks + chunk;
    const uint32_t inFilter =
        firstFilterChunk + (uint32_t(i) * p.y.tapStep * p.x.taps + uint32_t(j) * p.x.tapStep) * groupChunks +
        chunk;
    DET_UNROLL
    for (int copy = 0; copy < P::kCopies; ++copy) {
      const int line = P::copiedRow(copy);
      const Row& row = rows[line];
      const bool inside = (row.y + down < uint32_t(p.y.source)) & (row.x + across < uint32_t(p.x.source));
      P::fill(a, copy, p.source, row.chunk + inSource, (at < depth) & inside);
      P::fill(b, copy, p.filter, inFilter + line * columnChunks,
              (at < depth) & (tile.firstColumn + line < p.columns));
    }
  };
  const auto& result = P::compute(hasWork ? (depth + kStageChunks - 1) / kStageChunks : 0, fetch);
  finishTile<P>(p, tile.group, tile.firstColumn, rows, result);
}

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
  // The first phase has the most rows.
  const int rows = narrow(pass.batch * y.phase(0).positions * x.phase(0).positions);
  const auto blocksFor = [&](int side) {
    return divideUp(rows, side) * divideUp(packed.columns, side) * geometry.groups * y.phases * x.phases;
  };
  const bool fillsLargeTiles =
      packed.columns > kSmallTile && blocksFor(kLargeTile) >= call.device->multiprocessors;
  const int side = fillsLargeTiles ? kLargeTile : kSmallTile;
  const Problem problem{y,
                        x,
                        source.stage(call, workspace<Chunk>(call, source.stagedChunks())),
                        reinterpret_cast<const Chunk*>(pass.packed.data),
                        Divisor(source.groupChunks()),
                        int(pass.batch),
                        int(geometry.groups),
                        int(packed.columns),
                        int(divideUp(packed.columns, side)),
                        pass.counts,
                        pass.epilogue};
  withProduct<LineRows>(algorithm, side, [&]<class P>(P) {
    const gpu::Grid grid{blocksFor(side), P::kThreads, P::kSharedBytes + P::kSide * sizeof(Row)};
    gpu::launchGrid(call, grid, convolveTile<P>, problem);
  });
}

}  // namespace det::convolution
