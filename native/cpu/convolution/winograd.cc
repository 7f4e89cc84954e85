// 3 × 3 convolution with fewer multiplications. At stride 1, the data gradient is the same sweep with the
// filter turned round.
//
// The packed filter is [point y][point x] right operands of source channel by target channel. Their left
// operands have a row for each tile, and a thread takes a block of tiles through all three steps.
#include "cpu/convolution/filter_strip.h"
#include "cpu/convolution/method.h"
#include "cpu/convolution/winograd_tiles.h"

namespace det::convolution {
namespace {

using namespace winograd;

/// Each block reads the whole packed filter, while larger blocks fall out of the second-level cache.
constexpr int64_t kBlockTiles = (kLanes == 16 ? 5 : 8) * kTileRows;
constexpr int64_t kBlockColumns = 64;

template <class Form>
bool supports(const Geometry& geometry) {
  const auto suits = [](const Window& window) {
    return window.taps == kTaps && window.stride == Form::kStride &&
           (window.stride == 1 || window.dilation == 1);
  };
  return suits(geometry.y) && suits(geometry.x) && geometry.groups == 1;
}

ProductLayout layoutOf(const Format& format, const Sweep& sweep) {
  return {format, sweep.sourceChannels, sweep.targetChannels};
}

template <class Form>
int64_t packedFloats(const Format& format, const Geometry& geometry, Direction direction) {
  require(Form::kStride == 1 || direction == Direction::forward,
          "the algorithm does not support this direction");
  return Form::Filter::kTo * Form::Filter::kTo * layoutOf(format, firstSweep(geometry, direction)).size();
}

/// The floats from one [line][kPanel] plane of a filter to the next.
constexpr int64_t kPlane = positionStride(kChunk * kPanel);

/// Applies G to three planes that lie `fromStride` apart, giving one for each point, `toStride` apart.
template <class Filter>
void transformPlanes(const float* from, int64_t fromStride, int64_t size, float* to, int64_t toStride) {
  for (int64_t at = 0; at < size; at += kLanes) {
    const auto result =
        Filter::apply({load(from + at), load(from + fromStride + at), load(from + 2 * fromStride + at)});
    for (int point = 0; point < Filter::kTo; ++point) store(to + point * toStride + at, result[point]);
  }
}

/// Packs one panel of one chunk, for all positions. A row of positions at a time stays in the cache.
template <class Filter>
void pack(Device& device, const Format& format, const Packing& packing, float* packed) {
  constexpr int kPoints = Filter::kTo;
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
      transformPlanes<Filter>(line, kPlane, size, half + x * kPlane, kTaps * kPlane);
    }
    for (int y = 0; y < kPoints; ++y) {
      transformPlanes<Filter>(half + y * kTaps * kPlane, kPlane, size, line, kPlane);
      for (int x = 0; x < kPoints; ++x) {
        float* operand = packed + (y * kPoints + x) * layout.size();
        format.encodePanel(line + x * kPlane, kPanel, channels.size(),
                           operand + layout.panelOffset(chunk, columns.begin));
      }
    }
  });
}

/// One pass, cut into tiles.
template <class Form>
struct TiledPass {
  static constexpr int kPositions = Form::kPoints * Form::kPoints;

  const Pass& pass;
  TileGrid grid;

  /// Whether a tile needs its products. If not, this writes its pixels.
  bool prepare(int64_t tile) const {
    const Map& target = pass.targetMap();
    const Square square = grid.target(tile);
    Epilogue epilogue = pass.epilogue;
    if (pass.needed && square.isZero(pass.needed, {target.height, target.width, 1})) {
      epilogue = {.output = epilogue.output};
    } else if (pass.direction == Direction::forward ||
               !grid.source(tile).isZero(pass.source, pass.sourceMap())) {
      // It is gradients that are often zero over most of a map.
      return true;
    }
    square.forEachPixel(target, [&](int64_t, int64_t offset) {
      for (int64_t at = 0; offset >= 0 && at < target.channels; at += kChunk)
        finishPart(epilogue, kZeros, offset, at, minimum(kChunk, target.channels - at));
    });
    return false;
  }

  /// Writes the tiles as the rows of `left`.
  void encode(std::span<const int64_t> tiles, const Operands& operands, float* left) const {
    constexpr int64_t kStride = positionStride(kChunk);
    alignas(64) float values[kPositions * kStride];
    const float* lines[kPositions];
    for (int position = 0; position < kPositions; ++position) lines[position] = values + position * kStride;
    const ProductLayout& layout = operands.layout;
    const int64_t stride = operands.leftOffset(1, 0, 0),
                  nextTile = Form::kTile * Form::kStride * layout.depth;
    for (size_t row = 0; row < tiles.size(); ++row) {
      for (int64_t chunk = 0; chunk < layout.chunks(); ++chunk) {
        const Range channels = layout.chunk(chunk);
        const SourceTile<typename Form::Input> source(pass.source, pass.sourceMap(), grid.source(tiles[row]),
                                                      channels);
        float* rows = left + operands.leftOffset(0, chunk, row);
        // Whole vectors of float32 are already a row.
        const bool paired = layout.format.paired;
        source.transform(paired ? values : rows, paired ? kStride : stride, nextTile);
        for (int first = 0; paired && first < kPositions; first += kLanes) {
          layout.format.encodeRows(std::span(lines + first, minimum(kLanes, kPositions - first)),
                                   channels.size(), rows + first * stride, stride);
        }
      }
    }
  }

  void finish(std::span<const int64_t> tiles, const BlockSums& sums) const {
    const Map& target = pass.targetMap();
    for (size_t row = 0; row < tiles.size(); ++row) {
      int64_t pixels[Form::kTile * Form::kTile];
      grid.target(tiles[row]).forEachPixel(target, [&](int64_t pixel, int64_t offset) {
        pixels[pixel] = offset;
      });
      sums.finish<typename Form::Output>(row, pixels, Form::kTile * target.channels, pass.epilogue);
    }
  }
};

template <class Form>
void convolve(Device& device, const Format& format, const Pass& pass, const Images& images,
              const float* packed) {
  const Sweep sweep = firstSweep(pass.geometry, pass.direction);
  const TiledPass<Form> tiled{pass, {sweep, pass.targetMap(), images, Form::kTile}};
  const std::vector<int64_t> wanted =
      tiled.grid.select(device, [&](int64_t tile) { return tiled.prepare(tile); });
  const ProductLayout layout = layoutOf(format, sweep);
  const auto convolveBlock = [&](int64_t, Range rows, Range columns, int thread) {
    const auto tiles = std::span(wanted).subspan(rows.begin, rows.size());
    const int64_t sumsSize = BlockSums::size(tiled.kPositions, kBlockTiles, kBlockColumns);
    float* memory = device.scratch<float>(
        thread, sumsSize + Operands(layout, kRightIndices<Form>, kBlockTiles).leftSize());
    Operands operands(layout, kRightIndices<Form>, rows.size());
    operands.left = memory + sumsSize;
    operands.right = packed;
    tiled.encode(tiles, operands, memory + sumsSize);
    for (int64_t column = columns.begin; column < columns.end; column += kBlockColumns) {
      const Range some{column, minimum(columns.end, column + kBlockColumns)};
      tiled.finish(tiles, BlockSums(operands, {0, rows.size()}, some, memory));
    }
  };
  forEachBlock(device, 1, Cut(wanted.size(), kTileRows, kBlockTiles),
               Cut(layout.columns, kPanel, roundUp(layout.columns, kPanel)), convolveBlock);
}

template <class Form>
constexpr Method kMethod{supports<Form>, packedFloats<Form>, pack<typename Form::Filter>, convolve<Form>,
                         Form::kStride == 1 ? winogradFilterGradient : directFilterGradient};

}  // namespace

constinit const Method kWinograd = kMethod<SmallTiles>, kLargeWinograd = kMethod<LargeTiles>,
                       kStridedWinograd = kMethod<StridedTiles>;

}  // namespace det::convolution
