// The filter gradient as an implicit matrix product: a row is a filter, a column is a tap's input channel,
// and the depth runs over the batch's output pixels. There are few tiles, so blocks split the depth as well.
#include "cuda/convolution/methods.h"
#include "cuda/convolution/product.h"
#include "cuda/divisor.h"
#include "cuda/launch.h"
#include "cuda/reduce.h"

namespace det::convolution {
namespace {

using gpu::Divisor;

constexpr int kMostSplits = 512;

struct Axis {
  int input, stride, padding, dilation;
  Divisor taps, output;

  Axis(const Window& window, int64_t inputExtent, int64_t outputExtent)
      : input(int(inputExtent)),
        stride(int(window.stride)),
        padding(int(window.padding)),
        dilation(int(window.dilation)),
        taps(int(window.taps)),
        output(int(outputExtent)) {}
};

struct Problem {
  Axis y, x;
  const Chunk *input, *gradient;
  /// [splits, K, taps, C / groups]
  float* partial;
  int groupChannels, groupFilters, gradientChunks, pixels, splitPixels;
  Divisor inputChunks, groups, rowTiles, columnTiles;
};

/// The tap and the channels that a thread copies into one panel of the input.
struct Column {
  uint32_t down, across, chunk;
};

/// One block's share of a problem.
struct Tile {
  int firstColumn, firstRow, product;

  __device__ __forceinline__ Tile(const Problem& p, int block, int rows, int columns) {
    const auto [band, columnTile] = p.columnTiles.divide(block);
    const auto [quotient, rowTile] = p.rowTiles.divide(band);
    firstColumn = columnTile * columns, firstRow = rowTile * rows, product = quotient;
  }
};

/// Each thread stores kWidth channels of some filters.
template <class P, int kWidth>
__device__ __forceinline__ void storeTile(const Problem& p, const typename P::Result& result,
                                          int64_t firstFilter, int rows, int firstColumn) {
  constexpr int kAcross = P::kColumns / kWidth, kValues = chunkValues(P::kAlgorithm);
  const int column = threadIdx.x % kAcross * kWidth, taps = p.y.taps.value() * p.x.taps.value();
  const auto [tap, chunk] = p.inputChunks.divide((firstColumn + column) / kValues);
  const int channel = chunk * kValues + column % kValues;
  if (tap >= taps || channel >= p.groupChannels) return;
  const StoredOutput partial{reinterpret_cast<std::byte*>(p.partial)};
  for (int row = threadIdx.x / kAcross; row < rows; row += P::kThreads / kAcross) {
    float sums[kWidth];
    result.read(row, column, sums);
    partial.write(((firstFilter + row) * taps + tap) * p.groupChannels + channel, sums);
  }
}

template <class P>
__device__ __forceinline__ void sum(const Problem& p) {
  // A panel has as many lines as a step has pixels.
  constexpr int kValues = chunkValues(P::kAlgorithm), kPanel = kStageChunks * kValues;
  constexpr int kPixels = kPanel / P::kCopyStep;
  const auto [firstColumn, firstRow, product] = Tile(p, blockIdx.x, P::kRows, P::kColumns);
  const auto [split, group] = p.groups.divide(product);
  const int firstPixel = split * p.splitPixels, endPixel = minimum(firstPixel + p.splitPixels, p.pixels);

  const int gradientChunk = firstRow / kValues + P::copiedChunk();
  const uint32_t inputStride = p.groups.value() * p.inputChunks.value();
  const uint32_t gradientStride = p.groups.value() * p.gradientChunks;
  const uint32_t firstGradient = group * p.gradientChunks + gradientChunk;
  Column columns[P::kColumns / kPanel];
  DET_UNROLL
  for (int panel = 0; panel < P::kColumns / kPanel; ++panel) {
    const auto [tap, chunk] =
        p.inputChunks.divide(firstColumn / kValues + panel * kStageChunks + P::copiedChunk());
    const auto [i, j] = p.x.taps.divide(tap);
    const uint32_t down = uint32_t(i) * p.y.dilation - p.y.padding;
    const uint32_t across = uint32_t(j) * p.x.dilation - p.x.padding;
    // Columns past the last tap lie above every map.
    columns[panel] = {i < p.y.taps.value() ? down : 1u << 31, across,
                      (down * p.x.input + across) * inputStride + group * p.inputChunks.value() + chunk};
  }
  const auto fetch = [&](int step, Chunk* a, Chunk* b) {
    DET_UNROLL
    for (int at = 0; at < kPixels; ++at) {
      const int pixel = firstPixel + step * kPanel + P::copiedRow(at);
      DET_UNROLL
      for (int panel = 0; panel < P::kRows / kPanel; ++panel) {
        P::fill(a, panel * kPixels + at, p.gradient,
                pixel * gradientStride + firstGradient + panel * kStageChunks,
                (pixel < endPixel) & (gradientChunk + panel * kStageChunks < p.gradientChunks));
      }
      const auto [line, column] = p.x.output.divide(pixel);
      const auto [image, row] = p.y.output.divide(line);
      const uint32_t y = row * p.y.stride, x = column * p.x.stride;
      const uint32_t origin = ((uint32_t(image) * p.y.input + y) * p.x.input + x) * inputStride;
      DET_UNROLL
      for (int panel = 0; panel < P::kColumns / kPanel; ++panel) {
        const auto [down, across, chunk] = columns[panel];
        const bool inside = (y + down < uint32_t(p.y.input)) & (x + across < uint32_t(p.x.input));
        P::fill(b, panel * kPixels + at, p.input, origin + chunk, (pixel < endPixel) & inside);
      }
    }
  };
  gpu::awaitEarlierKernels();
  const auto& result =
      P::compute((endPixel - firstPixel + kPanel - 1) / kPanel, fetch, [](int) { return int(blockIdx.x); });
  // Finding the tile again, from a note, keeps it out of the registers during the product.
  const Tile tile(p, result.notes[0], P::kRows, P::kColumns);
  const int64_t firstFilter = int64_t(tile.product) * p.groupFilters + tile.firstRow;
  const int rows = minimum(int(P::kRows), p.groupFilters - tile.firstRow);
  p.groupChannels % 4 == 0 ? storeTile<P, 4>(p, result, firstFilter, rows, tile.firstColumn)
                           : storeTile<P, 1>(p, result, firstFilter, rows, tile.firstColumn);
}

template <class P>
__global__ void __launch_bounds__(P::kThreads, P::kBlocksEach) sumTile(const __grid_constant__ Problem p) {
  if constexpr (P::kIsCompiled) sum<P>(p);
}

}  // namespace

void filterGradientByProduct(const Call& call, Algorithm algorithm, const FilterGradient& gradient) {
  checkReach(gradient);
  const Geometry& geometry = gradient.geometry;
  const int64_t groups = geometry.groups, pixels = narrow(gradient.batch * gradient.output.pixels());
  const Activations x{algorithm, gradient.x, gradient.batch * gradient.input.pixels(), groups,
                      geometry.groupChannels()};
  const Activations dy{algorithm, gradient.dy, pixels, groups, geometry.groupFilters()};
  const int64_t stepPixels = kStageChunks * chunkValues(algorithm);
  const ProductSize product{geometry.groupFilters(),
                            narrow(geometry.taps() * x.groupChunks() * chunkValues(algorithm)),
                            divideUp(pixels, stepPixels), groups};
  const int forced = forcedSplits(call);
  const Schedule schedule =
      chooseSchedule(call, algorithm, product, forced ? forced : 1, forced ? forced : kMostSplits);
  const TileShape& tile = kTiles[schedule.tile];
  const int64_t splitPixels = divideUp(product.steps, schedule.splits) * stepPixels;
  const int64_t splits = divideUp(pixels, splitPixels), size = geometry.filters * geometry.filterSize();

  const int64_t staged = x.stagedChunks() + dy.stagedChunks();
  Chunk* room = workspace<Chunk>(call, staged + (splits > 1 ? chunksFor(Algorithm::f32, splits * size) : 0));
  const Problem problem{{geometry.y, gradient.input.height, gradient.output.height},
                        {geometry.x, gradient.input.width, gradient.output.width},
                        x.stage(call, room),
                        dy.stage(call, room + x.stagedChunks()),
                        splits > 1 ? reinterpret_cast<float*>(room + staged) : gradient.dw,
                        int(geometry.groupChannels()),
                        int(product.rows),
                        dy.groupChunks(),
                        int(pixels),
                        int(splitPixels),
                        Divisor(x.groupChunks()),
                        Divisor(int(groups)),
                        Divisor(int(divideUp(product.rows, tile.rows))),
                        Divisor(int(divideUp(product.columns, tile.columns)))};
  withProduct<DepthRows>(algorithm, schedule.tile, [&]<class P>(P) {
    gpu::launchGrid(call, {product.blocks(tile) * splits, P::kThreads, P::kSharedBytes}, sumTile<P>, problem);
  });
  if (splits > 1) gpu::sumRows(call, problem.partial, splits, size, gradient.dw);
}

}  // namespace det::convolution
