// The products of queries and keys, and the softmax that turns them into weights.
//
// Products are scaled only inside the exponential. So the forward pass and both halves of the gradient round
// the same q and k to TF32, and agree on the weights.
#pragma once

#include "cuda/attention/sweep.h"
#include "kernels/math.h"

namespace det::gpu::flash {

/// e^(scale × product), for a product that is at most about zero.
class Exponential {
 public:
  __device__ __forceinline__ explicit Exponential(float scale) : rate_(scale * 1.442695041f) {}

  __device__ __forceinline__ float operator()(float product) const {
#ifdef __CUDA_ARCH__
    // exp2f would spend three more instructions on denormal results.
    float power;
    asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(product * rate_));
    return power;
#else
    return exp2f(product * rate_);
#endif
  }

  __device__ __forceinline__ float inverse(float power) const { return log2f(power) / rate_; }

 private:
  float rate_;
};

enum class Owner { queries, keys };

/// Multiplies a warp's strip of queries or keys with tiles of the other side.
template <class T, Owner kOwner>
class Scorer {
 public:
  __device__ __forceinline__ Scorer(const Sweep<T>& sweep, const float* strip)
      : sweep_(sweep), strip_(strip) {
    DET_UNROLL
    for (int row = 0; row < kLaneRows; ++row) {
      ownGroups_[row] = groupOf(sweep.plan().owned, sweep.firstOwned() + stripRow(row));
    }
  }

  /// Turns zeros into the products, which are −∞ where the query does not see the key or the tile has ended.
  __device__ __forceinline__ void score(typename T::Pairs& products, const Tile& tile) const {
    const Tokens& passing = sweep_.plan().passing;
    const int count = int(passing.length) - tile.first;
    const int32_t groupOfLane = groupOf(passing, tile.first + lane() % T::kTile);
    addDotProducts<T>(products, strip_, tile.arrays[0]);
    const int32_t keyGroups = kOwner == Owner::keys ? ownGroups_[0] | ownGroups_[1] : groupOfLane;
    if (__ballot_sync(kAllLanes, keyGroups != 0 || count < T::kTile) == 0) return;
    DET_UNROLL
    for (int at = 0; at < 2 * T::kTile / kStep; ++at) {
      const int step = at / 2, i = at % 2, token = step * kStep + 2 * member() + i;
      const int32_t group = __shfl_sync(kAllLanes, groupOfLane, token);
      DET_UNROLL
      for (int row = 0; row < kLaneRows; ++row) {
        const int32_t ofKey = kOwner == Owner::keys ? ownGroups_[row] : group;
        const bool isSeen = token < count && (ofKey == 0 || group == ownGroups_[row]);
        if (!isSeen) products[step][2 * row + i] = -kInfinity;
      }
    }
  }

 private:
  __device__ __forceinline__ int32_t groupOf(const Tokens& side, int token) const {
    return side.groups && token < int(side.length) ? side.groups[sweep_.image() * side.length + token] : 0;
  }

  const Sweep<T>& sweep_;
  StripFactors<T> strip_;
  int32_t ownGroups_[kLaneRows];
};

/// The softmax of a lane's two queries over the tiles so far, as the highest product and the sum of the
/// weights relative to it.
template <class T>
class OnlineSoftmax {
 public:
  __device__ __forceinline__ explicit OnlineSoftmax(float scale) : exponential_(scale) {}

  /// Turns a tile's products into weights, and rescales the `sums` that earlier weights went into.
  __device__ __forceinline__ void takeIn(typename T::Pairs& products, typename T::Sums& sums) {
    float top[kLaneRows] = {highest_[0], highest_[1]}, kept[kLaneRows];
    forEachValue(products, [&](float product, int row, int, int) { top[row] = fmaxf(top[row], product); });
    DET_UNROLL
    for (int row = 0; row < kLaneRows; ++row) {
      top[row] = fmaxf(top[row], __shfl_xor_sync(kAllLanes, top[row], 1));
      top[row] = fmaxf(top[row], __shfl_xor_sync(kAllLanes, top[row], 2));
      kept[row] = exponential_(highest_[row] - top[row]);
      highest_[row] = top[row];
      total_[row] *= kept[row];
    }
    forEachValue(products, [&](float& value, int row, int, int) {
      value = exponential_(value - top[row]);
      total_[row] += value;
    });
    forEachValue(sums, [&](float& sum, int row, int, int) { sum *= kept[row]; });
  }

  /// Becomes the softmax over all splits. Gives `factor` times what normalises this split's sums, or 0 for a
  /// query that sees no key.
  __device__ __forceinline__ void join(const Sweep<T>& sweep, float factor, float (&shares)[kLaneRows]) {
    DET_UNROLL
    for (int row = 0; row < kLaneRows; ++row) {
      const float total = sumOfMembers(total_[row]);
      float* told = sweep.exchange(sweep.split(), row);
      if (member() == 0) told[0] = highest_[row], told[1] = total;
    }
    __syncthreads();
    DET_UNROLL
    for (int row = 0; row < kLaneRows; ++row) {
      const float ownHighest = highest_[row];
      joinRow(sweep, row);
      shares[row] = total_[row] > 0 ? factor * exponential_(ownHighest - highest_[row]) / total_[row] : 0;
    }
  }

  /// After `join`, the product whose weight would be 1. It is finite even for a query that sees no key.
  __device__ __forceinline__ float logTotal(int row) const {
    return total_[row] == 0 ? 0 : highest_[row] + exponential_.inverse(total_[row]);
  }

 private:
  /// Below every product, but finite: the difference of two infinities would be NaN.
  static constexpr float kLowest = -1e30f;

  __device__ __forceinline__ void joinRow(const Sweep<T>& sweep, int row) {
    const int splits = sweep.plan().splits;
#pragma unroll 2
    for (int split = 0; split < splits; ++split) {
      highest_[row] = fmaxf(highest_[row], sweep.exchange(split, row)[0]);
    }
    total_[row] = 0;
#pragma unroll 2
    for (int split = 0; split < splits; ++split) {
      const float* told = sweep.exchange(split, row);
      total_[row] += told[1] * exponential_(told[0] - highest_[row]);
    }
  }

  Exponential exponential_;
  float highest_[kLaneRows] = {kLowest, kLowest};
  /// Until `join`, only of this lane's keys.
  float total_[kLaneRows] = {};
};

}  // namespace det::gpu::flash
