// The filter gradient as an implicit matrix product: a row is a filter, a column is a tap's input channel,
// and the depth runs over the batch's output pixels. There are few tiles, so blocks split the depth as well.
#include "cuda/convolution/methods.h"
#include "cuda/convolution/product.h"
#include "cuda/divisor.h"

namespace det::convolution {
namespace {

using gpu::Divisor;

/// A split shorter than this spends more on its partial sums than it gains.
constexpr int64_t kLeastSteps = 4;

/// Without a transposing load, TF32 needs as many registers as float32.
constexpr int blocksFor(Algorithm algorithm, int side) {
  return blocksEach(algorithm == Algorithm::tf32 ? Algorithm::f32 : algorithm, side);
}

struct Axis {
  int input, taps, stride, padding, dilation;
  Divisor output;

  Axis(const Window& window, int64_t inputExtent, int64_t outputExtent)
      : input(int(inputExtent)),
        taps(int(window.taps)),
        stride(int(window.stride)),
        padding(int(window.padding)),
        dilation(int(window.dilation)),
        output(int(outputExtent)) {}
};

struct Problem {
  Axis y, x;
  const Chunk *input, *gradient;
  /// [splits, K, taps, C / groups]
  float* partial;
  int groups, groupChannels, groupFilters, inputChunks, gradientChunks;
  int rowTiles, columnTiles, pixels, splitPixels;
};

template <class P>
__global__ void __launch_bounds__(P::kThreads, blocksFor(P::kAlgorithm, P::kSide))
    sumTile(const __grid_constant__ Problem p) {
  constexpr int kValues = chunkValues(P::kAlgorithm), kStepPixels = kStageChunks * kValues;
  const int block = blockIdx.x, tiles = p.rowTiles * p.columnTiles, taps = p.y.taps * p.x.taps;
  const int firstColumn = block % p.columnTiles * P::kSide,
            firstRow = block % tiles / p.columnTiles * P::kSide;
  const int group = block / tiles % p.groups, split = block / tiles / p.groups;
  const int firstPixel = split * p.splitPixels, endPixel = minimum(firstPixel + p.splitPixels, p.pixels);

  const int gradientChunk = firstRow / kValues + P::copiedChunk();
  const int columnChunk = firstColumn / kValues + P::copiedChunk();
  const int tap = columnChunk / p.inputChunks,
            inputChunk = group * p.inputChunks + columnChunk % p.inputChunks;
  const uint32_t down = uint32_t(tap / p.x.taps) * p.y.dilation - p.y.padding;
  const uint32_t across = uint32_t(tap % p.x.taps) * p.x.dilation - p.x.padding;
  const auto fetch = [&](int step, Chunk* a, Chunk* b) {
    DET_UNROLL
    for (int copy = 0; copy < P::kCopies; ++copy) {
      const int pixel = firstPixel + step * kStepPixels + P::copiedRow(copy);
      const auto [line, column] = p.x.output.divide(pixel);
      const auto [image, row] = p.y.output.divide(line);
      const uint32_t y = row * p.y.stride + down, x = column * p.x.stride + across;
      const bool inside = (y < uint32_t(p.y.input)) & (x < uint32_t(p.x.input)) & (tap < taps);
      const uint32_t inputPixel = (uint32_t(image) * p.y.input + y) * p.x.input + x;
      P::fill(a, copy, p.gradient, (uint32_t(pixel) * p.groups + group) * p.gradientChunks + gradientChunk,
              (pixel < endPixel) & (gradientChunk < p.gradientChunks));
      P::fill(b, copy, p.input, inputPixel * p.groups * p.inputChunks + inputChunk,
              (pixel < endPixel) & inside);
    }
  };
  const auto& result = P::compute((endPixel - firstPixel + kStepPixels - 1) / kStepPixels, fetch);

  const int column = threadIdx.x % P::kSide, paddedChannels = p.inputChunks * kValues;
  const int columnTap = (firstColumn + column) / paddedChannels,
            channel = (firstColumn + column) % paddedChannels;
  if (columnTap >= taps || channel >= p.groupChannels) return;
  const int64_t firstFilter = (int64_t(split) * p.groups + group) * p.groupFilters + firstRow;
  const int rows = minimum(int(P::kSide), p.groupFilters - firstRow);
  for (int row = threadIdx.x / P::kSide; row < rows; row += P::kThreads / P::kSide) {
    p.partial[((firstFilter + row) * taps + columnTap) * p.groupChannels + channel] =
        result.sums[row][column];
  }
}

}  // namespace

void addSplits(const Call& call, const float* partial, int64_t splits, int64_t size, float* total) {
  launch(call, size, splits, [=] DET_BODY(int64_t at) {
    float sum = 0;
    for (int64_t split = 0; split < splits; ++split) sum += partial[split * size + at];
    total[at] = sum;
  });
}

void filterGradientByProduct(const Call& call, Algorithm algorithm, const FilterGradient& gradient) {
  checkReach(gradient);
  const Geometry& geometry = gradient.geometry;
  const int64_t groups = geometry.groups, pixels = narrow(gradient.batch * gradient.output.pixels());
  const Activations x{algorithm, gradient.x, gradient.batch * gradient.input.pixels(), groups,
                      geometry.groupChannels()};
  const Activations dy{algorithm, gradient.dy, pixels, groups, geometry.groupFilters()};
  const int64_t rows = geometry.groupFilters();
  const int64_t columns = narrow(geometry.taps() * x.groupChunks() * chunkValues(algorithm));
  const int side = minimum(rows, columns) > kSmallTile ? kLargeTile : kSmallTile;
  const int64_t rowTiles = divideUp(rows, side), columnTiles = divideUp(columns, side);
  const int64_t tiles = rowTiles * columnTiles * groups;

  // The splits fill one wave of blocks, and do not start a second.
  const int64_t stepPixels = kStageChunks * chunkValues(algorithm);
  const int64_t wanted =
      maximum<int64_t>(blocksFor(algorithm, side) * call.device->multiprocessors / tiles, 1);
  const int64_t splitPixels =
      maximum(divideUp(divideUp(pixels, stepPixels), wanted), kLeastSteps) * stepPixels;
  const int64_t splits = divideUp(pixels, splitPixels), size = geometry.filters * geometry.filterSize();

  const int64_t staged = x.stagedChunks() + dy.stagedChunks();
  Chunk* room = workspace<Chunk>(call, staged + (splits > 1 ? chunksFor(Algorithm::f32, splits * size) : 0));
  const Problem problem{{geometry.y, gradient.input.height, gradient.output.height},
                        {geometry.x, gradient.input.width, gradient.output.width},
                        x.stage(call, room),
                        dy.stage(call, room + x.stagedChunks()),
                        splits > 1 ? reinterpret_cast<float*>(room + staged) : gradient.dw,
                        int(groups),
                        int(geometry.groupChannels()),
                        int(rows),
                        x.groupChunks(),
                        dy.groupChunks(),
                        int(rowTiles),
                        int(columnTiles),
                        int(pixels),
                        int(splitPixels)};
  withProduct<DepthRows>(algorithm, side, [&]<class P>(P) {
    gpu::launchGrid(call, {tiles * splits, P::kThreads, P::kSharedBytes}, sumTile<P>, problem);
  });
  if (splits > 1) addSplits(call, problem.partial, splits, size, gradient.dw);
}

}  // namespace det::convolution
