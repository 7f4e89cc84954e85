// How an attention kernel's work is divided among blocks and warps.
//
// A block owns a few strips of one head of one image. Each strip has several warps, its splits, which take
// turns with the passing tiles and add up their results at the end. The number of splits sets the order of
// the sums, so it follows from one image's shape alone. The number of strips changes no bit, so it follows
// the batch.
#pragma once

#include "cuda/attention/products.h"
#include "kernels/attention.h"

namespace det::gpu::flash {

using det::attention::Operands;
using det::attention::Tokens;

constexpr int kMaxWarps = 8, kMaxThreads = kMaxWarps * kWarp;
constexpr int kFewSplits = 2, kManySplits = 4;
/// An image with this many strips, over all its heads, occupies a large card with few splits.
constexpr int kManyStrips = 384;
/// One round's tiles are copied while the last round's are multiplied.
constexpr int kStages = 2;
/// The keys pass with their values, and the queries with their dy.
constexpr int kPassingArrays = 2;
/// The smallest tile. Deep heads take it to save shared memory, and the gradient to save registers.
constexpr int kShortTile = 16;
/// Tokens, and the floats of one token, are counted in 32 bits.
constexpr int64_t kMaxExtent = 1 << 30;

struct Plan {
  Tokens owned, passing;
  int heads, depth;
  /// The floats from one token to the next.
  int tokenStep;
  int splits, strips;

  DET_INLINE int ownedRows() const { return strips * kStrip; }
  DET_INLINE int blocksOfHead() const { return (int(owned.length) + ownedRows() - 1) / ownedRows(); }
};

/// Where the parts of a block's shared memory start, in floats.
///   0:         [stage][array][split][token of the tile][pitch], and at the end [split][owned row][pitch]
///   exchange:  [split][owned row], two floats each
///   owned:     [array][owned row][pitch]
template <class T>
struct SharedLayout {
  static_assert(kMaxWarps / kFewSplits * kStrip <= kStages * kPassingArrays * T::kTile,
                "the splits' results must fit where the tiles were");

  int splits, ownedRows;

  DET_INLINE constexpr int passing(int stage, int array) const {
    return (stage * kPassingArrays + array) * splits * T::kTile * T::kPitch;
  }
  DET_INLINE constexpr int exchange() const { return passing(kStages, 0); }
  DET_INLINE constexpr int owned(int array) const {
    return exchange() + 2 * splits * ownedRows + array * ownedRows * T::kPitch;
  }
};

inline Plan planSweep(const Call& call, const Operands& in, const Tokens& owned, const Tokens& passing) {
  const int64_t tokenStep = in.heads * in.depth;
  require(std::max({owned.length, passing.length, tokenStep}) <= kMaxExtent,
          "there are too many tokens or heads for the GPU");
  const int splits = in.heads * divideUp(owned.length, kStrip) >= kManyStrips ? kFewSplits : kManySplits;
  Plan plan{owned, passing, int(in.heads), in.depth, int(tokenStep), splits, kMaxWarps / splits};
  // Strips share the tiles that their block copies, but each multiprocessor should get a block.
  while (plan.strips > 1 && in.batch * in.heads * plan.blocksOfHead() < call.device->multiprocessors) {
    plan.strips /= 2;
  }
  return plan;
}

/// The grid of a kernel that keeps `kOwnedArrays` arrays of its own tokens in shared memory.
template <class T, int kOwnedArrays>
Grid gridOf(const Plan& plan, int64_t batch) {
  constexpr auto bytesFor = [](int splits, int strips) {
    return SharedLayout<T>{splits, strips * kStrip}.owned(kOwnedArrays) * sizeof(float);
  };
  constexpr size_t kMostBytes =
      std::max(bytesFor(kFewSplits, kMaxWarps / kFewSplits), bytesFor(kManySplits, kMaxWarps / kManySplits));
  static_assert(kMostBytes <= 99 << 10, "every supported card must be able to run a block");
  return {batch * plan.heads * plan.blocksOfHead(), plan.splits * plan.strips * kWarp,
          bytesFor(plan.splits, plan.strips)};
}

/// Calls `launch(Tiling{})` with the tiling for the operands, unless they are empty. A head of the usual
/// depth gets tiles of `kTile` tokens.
template <int kTile, class Launch>
void withTiling(const Operands& in, const Launch& launch) {
  if (in.batch == 0 || in.heads == 0 || in.depth == 0) return;
  constexpr int kDeep = det::attention::kMaxDepth;
  if (in.depth <= kBand) {
    in.reduced ? launch(Tiling<kBand, kTile, true>{}) : launch(Tiling<kBand, kTile, false>{});
  } else {
    in.reduced ? launch(Tiling<kDeep, kShortTile, true>{}) : launch(Tiling<kDeep, kShortTile, false>{});
  }
}

}  // namespace det::gpu::flash
