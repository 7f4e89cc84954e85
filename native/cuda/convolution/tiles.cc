#include "cuda/convolution/tiles.h"

#include <cmath>

namespace det::convolution {
namespace {

/// The launch that adds the splits, and a multiprocessor's share of the bandwidth to their partial sums.
constexpr double kJoinCycles = 4000, kBytesPerCycle = 20;
/// A block that is alone on its multiprocessor leaves it idle while it waits.
constexpr double kAloneFactor = 1.25;

double estimateCycles(const Device& device, const TileShape& tile, const ProductSize& size, int splits) {
  const int64_t turns = divideUp(size.blocks(tile) * splits, device.multiprocessors);
  const int64_t together =
      minimum<int64_t>(turns, device.sharedBytes / (tile.sharedBytes() + gpu::kReservedSharedBytes));
  const double each = double(divideUp(size.steps, splits)) * tile.stepCycles + tile.fixedCycles;
  const double partialBytes = 2.0 * sizeof(float) * splits * size.rows * size.columns * size.count;
  return turns * each * (together == 1 && tile.mostBlocks > 1 ? kAloneFactor : 1) +
         (splits > 1 ? kJoinCycles + partialBytes / kBytesPerCycle / device.multiprocessors : 0);
}

}  // namespace

Schedule chooseSchedule(const Call& call, Algorithm algorithm, const ProductSize& size, int leastSplits,
                        int mostSplits) {
  const Device& device = *call.device;
  const bool byWarpgroups = device.hasWarpgroups() && algorithm != Algorithm::f32;
  const int64_t forced = call.attributes.integer("tile", 0, kTileCount, -1);
  Schedule best{};
  double least = INFINITY;
  for (int tile = 0, rank = 0; tile < kTileCount; ++tile) {
    if (kTiles[tile].byWarpgroups != byWarpgroups) continue;
    if (forced >= 0) {
      if (rank++ > forced) break;
      least = INFINITY;
    }
    // More splits than fill every multiprocessor a few times cannot gain.
    const int64_t useful = divideUp(4 * device.multiprocessors, size.blocks(kTiles[tile]));
    const int most = int(clamp<int64_t>(minimum(useful, size.steps), leastSplits, mostSplits));
    for (int splits = leastSplits; splits <= most; ++splits) {
      const double cycles = estimateCycles(device, kTiles[tile], size, splits);
      if (cycles < least) least = cycles, best = {tile, splits};
    }
  }
  return best;
}

}  // namespace det::convolution
