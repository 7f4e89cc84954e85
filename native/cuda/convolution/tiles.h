// The tiles of a matrix product that a block can take, and the choice among them.
#pragma once

#include <iterator>

#include "cuda/convolution/operands.h"
#include "cuda/device.h"

namespace det::convolution {

/// A stage holds this many chunks of the depth of each row and column.
constexpr int kStageChunks = 8;

struct TileShape {
  int rows, columns, stages;
  /// The kernel keeps to so few registers that this many blocks fit a multiprocessor.
  int mostBlocks;
  /// Whether it multiplies with Hopper's wgmma.
  bool byWarpgroups;
  /// A multiprocessor's cycles for one stage of one block, and for the rest of that block's work.
  /// Both are estimates, which tools/gpu/tiles.mjs can calibrate on a card.
  int stepCycles, fixedCycles;

  constexpr int threads() const { return 2 * rows; }
  constexpr int sharedBytes() const { return stages * (rows + columns) * kStageChunks * sizeof(Chunk); }
};

/// The first three fit the 100 KiB of sm_86, sm_89 and sm_120: two blocks, two and one. The order of each sum
/// is the same in all tiles that a card uses, so the choice changes no bit.
constexpr TileShape kTiles[] = {{64, 64, 3, 3, false, 380, 900},     {128, 64, 2, 2, false, 660, 1400},
                                {128, 128, 3, 2, false, 1000, 2400}, {64, 64, 4, 3, true, 300, 900},
                                {128, 64, 4, 2, true, 450, 1400},    {128, 128, 3, 2, true, 680, 2400},
                                {128, 256, 4, 1, true, 1150, 7000}};
constexpr int kTileCount = std::size(kTiles);

/// `count` products of rows × columns, each `steps` stages deep.
struct ProductSize {
  int64_t rows, columns, steps, count;

  int64_t blocks(const TileShape& tile) const {
    return divideUp(rows, tile.rows) * divideUp(columns, tile.columns) * count;
  }
};

/// A tile, and among how many blocks the depth of each is split.
struct Schedule {
  int tile, splits;
};

/// The schedule with the least estimated time, among those with `leastSplits` to `mostSplits`. A call's
/// attribute `tile` forces the device's tile of that rank, so that small checks reach them all.
Schedule chooseSchedule(const Call& call, Algorithm algorithm, const ProductSize& size, int leastSplits,
                        int mostSplits);

/// A call's attribute `splits`, which forces their number, or else 0.
inline int forcedSplits(const Call& call) { return int(call.attributes.integer("splits", 1, 1024, 0)); }

}  // namespace det::convolution
