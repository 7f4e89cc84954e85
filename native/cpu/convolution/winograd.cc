// 3 × 3 convolution of stride 1 with a quarter of the multiplications. The data gradient is the same sweep
// with the filter turned round.
//
// The packed filter is [position] right operands of source channel by target channel. Their left operands
// have a row for each tile, and a thread takes a block of tiles through all three steps.
#include "cpu/convolution/filter_strip.h"
#include "cpu/convolution/method.h"
#include "cpu/convolution/winograd_tiles.h"

namespace det::convolution {
namespace {

using namespace winograd;

/// Each block reads the whole packed filter, while larger blocks fall out of the second-level cache.
constexpr int64_t kBlockTiles = 8 * kTileRows;
constexpr int64_t kBlockColumns = 64;

bool supports(const Geometry& geometry) {
  const auto suits = [](const Window& window) {
    return window.taps == kTaps && window.stride == 1 && window.dilation == 1;
  };
  return suits(geometry.y) && suits(geometry.x) && geometry.groups == 1;
}

ProductLayout layoutOf(const Format& format, const Sweep& sweep) {
  return {format, sweep.sourceChannels, sweep.targetChannels};
}

int64_t packedFloats(const Format& format, const Geometry& geometry, Direction direction) {
  return kPositions * layoutOf(format, firstSweep(geometry, direction)).size();
}

/// The floats from one [line][kPanel] plane of a filter to the next.
constexpr int64_t kPlane = positionStride(kChunk * kPanel);

/// Applies G to three planes that lie `fromStride` apart, giving six that lie `toStride` apart.
void transformPlanes(const float* from, int64_t fromStride, int64_t size, float* to, int64_t toStride) {
  for (int64_t at = 0; at < size; at += kLanes) {
    const auto result = FilterTransform::apply(
        {load(from + at), load(from + fromStride + at), load(from + 2 * fromStride + at)});
    for (int point = 0; point < kPoints; ++point) store(to + point * toStride + at, result[point]);
  }
}

/// Packs one panel of one chunk, for all positions. A row of positions at a time stays in the cache.
void pack(Device& device, const Format& format, const Packing& packing, float* packed) {
  const Sweep sweep = firstSweep(packing.geometry, packing.direction);
  const ProductLayout layout = layoutOf(format, sweep);
  device.parallelFor(layout.chunks() * layout.panels(), [&](int64_t task, int thread) {
    const int64_t chunk = task / layout.panels();
    const Range channels = layout.chunk(chunk),
                columns = piece(task % layout.panels(), kPanel, layout.columns);
    const int64_t size = channels.size() * kPanel;
    // `half` is [point y][tap x], and `line` holds first a column of taps and later a row of positions.
    float* half = device.scratch<float>(thread, (kPoints * kTaps + kPoints) * kPlane);
    float* line = half + kPoints * kTaps * kPlane;
    for (int x = 0; x < kTaps; ++x) {
      for (int y = 0; y < kTaps; ++y) {
        const int64_t first = (y * kTaps + x) * layout.depth;
        readFilterStrip(packing, sweep, 0, {first + channels.begin, first + channels.end}, columns,
                        line + y * kPlane, kPanel);
      }
      transformPlanes(line, kPlane, size, half + x * kPlane, kTaps * kPlane);
    }
    for (int y = 0; y < kPoints; ++y) {
      transformPlanes(half + y * kTaps * kPlane, kPlane, size, line, kPlane);
      for (int x = 0; x < kPoints; ++x) {
        float* operand = packed + (y * kPoints + x) * layout.size();
        format.encodePanel(line + x * kPlane, kPanel, channels.size(),
                           operand + layout.panelOffset(chunk, columns.begin));
      }
    }
  });
}

/// One pass, cut into tiles.
struct TiledPass {
  const Pass& pass;
  const Images& images;
  Sweep sweep = firstSweep(pass.geometry, pass.direction);
  int64_t height = divideUp(pass.targetMap().height, kTile), width = divideUp(pass.targetMap().width, kTile);

  /// Writes the tiles as the rows of `left`.
  void encode(Range tiles, const Operands& operands, float* left) const {
    constexpr int64_t kStride = positionStride(kChunk);
    alignas(64) float values[kPositions * kStride];
    const float* lines[kPositions];
    for (int position = 0; position < kPositions; ++position) lines[position] = values + position * kStride;
    const ProductLayout& layout = operands.layout;
    const int64_t stride = operands.leftOffset(1, 0, 0), nextTile = kTile * layout.depth;
    GridCursor tile(height, width, tiles.begin);
    for (int64_t row = 0; row < tiles.size(); ++row, tile.advance()) {
      for (int64_t chunk = 0; chunk < layout.chunks(); ++chunk) {
        const Range channels = layout.chunk(chunk);
        const SourceTile<InputTransform> source(pass.source, pass.sourceMap(), images[tile.image],
                                                sweep.y.source(kTile * tile.y),
                                                sweep.x.source(kTile * tile.x), channels);
        float* rows = left + operands.leftOffset(0, chunk, row);
        if (!layout.format.paired) {
          // Whole vectors of float32 are already a row.
          source.transform(rows, stride, nextTile);
          continue;
        }
        source.transform(values, kStride, nextTile);
        for (int first = 0; first < kPositions; first += kLanes) {
          layout.format.encodeRows(std::span(lines + first, minimum(kLanes, kPositions - first)),
                                   channels.size(), rows + first * stride, stride);
        }
      }
    }
  }

  void finish(Range tiles, const BlockSums& sums) const {
    const Map& target = pass.targetMap();
    GridCursor tile(height, width, tiles.begin);
    for (int64_t row = 0; row < tiles.size(); ++row, tile.advance()) {
      int64_t pixels[kTile * kTile];
      for (int pixel = 0; pixel < kTile * kTile; ++pixel) {
        const int64_t y = kTile * tile.y + pixel / kTile, x = kTile * tile.x + pixel % kTile;
        pixels[pixel] = target.contains(y, x) ? target.offset(images[tile.image], y, x) : -1;
      }
      sums.finish<OutputTransform>(row, pixels, pass.epilogue);
    }
  }
};

void convolve(Device& device, const Format& format, const Pass& pass, const Images& images,
              const float* packed) {
  const TiledPass tiled{pass, images};
  const ProductLayout layout = layoutOf(format, tiled.sweep);
  const auto convolveBlock = [&](int64_t, Range tiles, Range columns, int thread) {
    const int64_t sumsSize = BlockSums::size(kBlockTiles, kBlockColumns);
    float* memory = device.scratch<float>(thread, sumsSize + Operands(layout, kBlockTiles).leftSize());
    Operands operands(layout, tiles.size());
    operands.left = memory + sumsSize;
    operands.right = packed;
    tiled.encode(tiles, operands, memory + sumsSize);
    for (int64_t column = columns.begin; column < columns.end; column += kBlockColumns) {
      const Range some{column, minimum(columns.end, column + kBlockColumns)};
      tiled.finish(tiles, BlockSums(operands, {0, tiles.size()}, some, memory));
    }
  };
  forEachBlock(device, 1, Cut(images.count * tiled.height * tiled.width, kTileRows, kBlockTiles),
               Cut(layout.columns, kPanel, roundUp(layout.columns, kPanel)), convolveBlock);
}

}  // namespace

constinit const Method kWinograd{supports, packedFloats, pack, convolve, winogradFilterGradient};

}  // namespace det::convolution
