// Winograd's filter gradient: 36 products whose depth is the tiles, of dyᵀ [filter][tile] and x
// [tile][channel].
//
// As in the direct form, the threads encode a slab together and then share out the result. Tiles where dy is
// zero are left out.
#include "cpu/convolution/method.h"
#include "cpu/convolution/winograd_tiles.h"

namespace det::convolution {
namespace {

using namespace winograd;
using Form = SmallTiles;

constexpr int kPositions = Form::kPoints * Form::kPoints;
constexpr int64_t kBlockRows = 8 * kTileRows;
constexpr int64_t kBlockColumns = 128;

/// With fewer channels and filters than this, a slab takes several chunks, to give the threads enough tasks.
constexpr int64_t kSlabChannels = 16 * kPanel;

/// Transformed tiles are gathered as [position][tile][kPanel].
constexpr int64_t kGatheredStride = positionStride(kChunk * kPanel);

/// Transforms a panel's channels of some tiles of x or of dy.
template <class Transform>
void gatherTiles(const FilterGradient& gradient, const TileGrid& grid, std::span<const int64_t> tiles,
                 Range channels, float* gathered) {
  constexpr bool kInput = std::is_same_v<Transform, Form::Input>;
  constexpr int64_t kTilesAhead = 2;
  const Map& map = kInput ? gradient.input : gradient.output;
  for (size_t line = 0; line < tiles.size(); ++line) {
    // Lanes beyond the last channel keep whatever the memory held: their sums are never stored.
    SourceTile<Transform>(kInput ? gradient.x : gradient.dy, map,
                          kInput ? grid.source(tiles[line]) : grid.target(tiles[line]), channels)
        .transform(gathered + line * kPanel, kGatheredStride, kTilesAhead * Form::kTile * map.channels);
  }
}

Operands encodeSlab(Device& device, const Format& format, const FilterGradient& gradient,
                    const TileGrid& grid, std::span<const int64_t> tiles) {
  const int64_t filters = gradient.geometry.filters, filterPanels = divideUp(filters, kPanel);
  Operands operands({format, int64_t(tiles.size()), gradient.geometry.channels}, kRightIndices<Form>,
                    filterPanels * kPanel);
  const ProductLayout& layout = operands.layout;
  float* left = device.workspace<float>(operands.leftSize() + kPositions * layout.size());
  float* right = left + operands.leftSize();

  const int64_t panels = layout.panels() + filterPanels;
  device.parallelFor(layout.chunks() * panels, [&](int64_t task, int thread) {
    const int64_t chunk = task / panels, panel = task % panels;
    const auto some = tiles.subspan(layout.chunk(chunk).begin, layout.chunk(chunk).size());
    float* gathered = device.scratch<float>(thread, kPositions * kGatheredStride);
    if (panel < filterPanels) {
      gatherTiles<Form::OutputGradient>(gradient, grid, some, piece(panel, kPanel, filters), gathered);
      for (int position = 0; position < kPositions; ++position) {
        encodeColumnsAsRows(layout, chunk, gathered + position * kGatheredStride, kPanel,
                            left + operands.leftOffset(position, chunk, panel * kPanel));
      }
      return;
    }
    const Range channels = piece(panel - filterPanels, kPanel, layout.columns);
    gatherTiles<Form::Input>(gradient, grid, some, channels, gathered);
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
    float* memory = device.scratch<float>(thread, BlockSums::size(kPositions, kBlockRows, kBlockColumns));
    const BlockSums sums(operands, filters, channels, memory);
    for (int64_t filter = filters.begin; filter < filters.end; ++filter) {
      int64_t taps[kTaps * kTaps];
      for (int tap = 0; tap < kTaps * kTaps; ++tap)
        taps[tap] = filter * geometry.filterSize() + tap * geometry.channels;
      sums.finish<Form::FilterGradient>(filter, taps, geometry.filterSize(), epilogue);
    }
  };
  forEachBlock(device, 1, Cut(geometry.filters, kTileRows, kBlockRows),
               Cut(geometry.channels, kPanel, kBlockColumns), multiplyBlock);
}

}  // namespace

void winogradFilterGradient(Device& device, const Format& format, const FilterGradient& gradient) {
  const Geometry& geometry = gradient.geometry;
  const TileGrid grid(forwardSweep(geometry), gradient.output, {gradient.batch}, Form::kTile);
  const std::vector<int64_t> tiles = grid.select(
      device, [&](int64_t tile) { return !grid.target(tile).isZero(gradient.dy, gradient.output); });
  if (tiles.empty()) std::fill_n(gradient.dw, geometry.filters * geometry.filterSize(), 0.0f);
  const Cut slabs(tiles.size(), 2 * kLanes,
                  divideUp(kSlabChannels, geometry.channels + geometry.filters) * kChunk);
  for (int64_t slab = 0; slab < slabs.blocks; ++slab) {
    const Range some = slabs.block(slab);
    const Operands operands =
        encodeSlab(device, format, gradient, grid, std::span(tiles).subspan(some.begin, some.size()));
    multiplySlab(device, geometry, operands,
                 {.output = gradient.dw, .residual = slab > 0 ? gradient.dw : nullptr});
  }
}

}  // namespace det::convolution
