// Winograd's filter gradient: 36 products whose depth is the tiles, of dyᵀ [filter][tile] and x
// [tile][channel].
//
// As in the direct form, the threads encode a slab together and then share out the result.
#include "cpu/convolution/method.h"
#include "cpu/convolution/winograd_tiles.h"

namespace det::convolution {
namespace {

using namespace winograd;

constexpr int64_t kBlockRows = 8 * kTileRows;
constexpr int64_t kBlockColumns = 128;

/// With fewer channels and filters than this, a slab takes several chunks, to give the threads enough tasks.
constexpr int64_t kSlabChannels = 16 * kPanel;

/// Transformed tiles are gathered as [position][tile][kPanel].
constexpr int64_t kGatheredStride = positionStride(kChunk * kPanel);

/// Transforms a panel's channels of some tiles of x or of dy.
template <class Transform>
void gatherTiles(const FilterGradient& gradient, Range tiles, Range channels, float* gathered) {
  constexpr bool kInput = std::is_same_v<Transform, InputTransform>;
  constexpr int64_t kTilesAhead = 2;
  const Map& map = kInput ? gradient.input : gradient.output;
  const int64_t top = kInput ? -gradient.geometry.y.padding : 0,
                left = kInput ? -gradient.geometry.x.padding : 0;
  GridCursor tile(divideUp(gradient.output.height, kTile), divideUp(gradient.output.width, kTile),
                  tiles.begin);
  for (int64_t line = 0; line < tiles.size(); ++line, tile.advance()) {
    // Lanes beyond the last channel keep whatever the memory held: their sums are never stored.
    SourceTile<Transform>(kInput ? gradient.x : gradient.dy, map, tile.image, top + kTile * tile.y,
                          left + kTile * tile.x, channels)
        .transform(gathered + line * kPanel, kGatheredStride, kTilesAhead * kTile * map.channels);
  }
}

Operands encodeSlab(Device& device, const Format& format, const FilterGradient& gradient, Range tiles) {
  const int64_t filters = gradient.geometry.filters, filterPanels = divideUp(filters, kPanel);
  Operands operands({format, tiles.size(), gradient.geometry.channels}, filterPanels * kPanel);
  const ProductLayout& layout = operands.layout;
  float* left = device.workspace<float>(operands.leftSize() + kPositions * layout.size());
  float* right = left + operands.leftSize();

  const int64_t panels = layout.panels() + filterPanels;
  device.parallelFor(layout.chunks() * panels, [&](int64_t task, int thread) {
    const int64_t chunk = task / panels, panel = task % panels;
    const Range some{tiles.begin + layout.chunk(chunk).begin, tiles.begin + layout.chunk(chunk).end};
    float* gathered = device.scratch<float>(thread, kPositions * kGatheredStride);
    if (panel < filterPanels) {
      gatherTiles<OutputGradientTransform>(gradient, some, piece(panel, kPanel, filters), gathered);
      for (int position = 0; position < kPositions; ++position) {
        encodeColumnsAsRows(layout, chunk, gathered + position * kGatheredStride, kPanel,
                            left + operands.leftOffset(position, chunk, panel * kPanel));
      }
      return;
    }
    const Range channels = piece(panel - filterPanels, kPanel, layout.columns);
    gatherTiles<InputTransform>(gradient, some, channels, gathered);
    for (int position = 0; position < kPositions; ++position) {
      format.encodePanel(gathered + position * kGatheredStride, kPanel, some.size(),
                         right + position * layout.size() + layout.panelOffset(chunk, channels.begin));
    }
  });
  operands.left = left;
  operands.right = right;
  return operands;
}

void multiplySlab(Device& device, const Geometry& geometry, const Operands& operands,
                  const Epilogue& epilogue) {
  const auto multiplyBlock = [&](int64_t, Range filters, Range channels, int thread) {
    float* memory = device.scratch<float>(thread, BlockSums::size(kBlockRows, kBlockColumns));
    const BlockSums sums(operands, filters, channels, memory);
    for (int64_t filter = filters.begin; filter < filters.end; ++filter) {
      int64_t taps[kTaps * kTaps];
      for (int tap = 0; tap < kTaps * kTaps; ++tap)
        taps[tap] = filter * geometry.filterSize() + tap * geometry.channels;
      sums.finish<FilterGradientTransform>(filter, taps, epilogue);
    }
  };
  forEachBlock(device, 1, Cut(geometry.filters, kTileRows, kBlockRows),
               Cut(geometry.channels, kPanel, kBlockColumns), multiplyBlock);
}

}  // namespace

void winogradFilterGradient(Device& device, const Format& format, const FilterGradient& gradient) {
  const Geometry& geometry = gradient.geometry;
  const int64_t tiles =
      gradient.batch * divideUp(gradient.output.height, kTile) * divideUp(gradient.output.width, kTile);
  const Cut slabs(tiles, 2 * kLanes, divideUp(kSlabChannels, geometry.channels + geometry.filters) * kChunk);
  for (int64_t slab = 0; slab < slabs.blocks; ++slab) {
    const Operands operands = encodeSlab(device, format, gradient, slabs.block(slab));
    multiplySlab(device, geometry, operands,
                 {.output = gradient.dw, .residual = slab > 0 ? gradient.dw : nullptr});
  }
}

}  // namespace det::convolution
