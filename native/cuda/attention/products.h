// The two products of attention, which a warp computes on tensor cores.
//
// A warp owns a strip of 16 tokens, and meets the other side's tokens a tile at a time. Strips and tiles lie
// in shared memory, a token to a row. cuda/instructions.h defines a lane's `group` and `member`. Of each
// result, a lane holds parts of the strip's rows `group` and `group` + 8.
#pragma once

#include "cuda/grid.h"
#include "cuda/instructions.h"
#include "kernels/unroll.h"

namespace det::gpu::flash {

constexpr unsigned kAllLanes = 0xffffffff;
/// One matrix instruction multiplies kStrip × kStep values by kStep × kStep.
constexpr int kStrip = 16, kStep = 8;
/// The lanes that share a row of a result, and the rows that a lane has a part of.
constexpr int kMembers = 4, kLaneRows = 2;
/// The channels that a warp covers with one Quad for each `group`.
constexpr int kBand = 32;

/// Four channels, which one instruction moves.
struct alignas(16) Quad {
  float values[4];
};

__device__ __forceinline__ int lane() { return threadIdx.x % kWarp; }
__device__ __forceinline__ int member() { return threadIdx.x % kMembers; }
/// The row of the strip that is this lane's first or second.
__device__ __forceinline__ int stripRow(int row) { return lane() / kMembers + row * kStep; }

/// The sum over the lanes that share a row. They all get the same bits.
__device__ __forceinline__ float sumOfMembers(float value) {
  value += __shfl_xor_sync(kAllLanes, value, 1);
  return value + __shfl_xor_sync(kAllLanes, value, 2);
}

/// The sizes and the precision that a kernel is compiled for. A shallower head is padded with zeros.
template <int kPaddedDepth, int kTileTokens, bool kIsReduced>
struct Tiling {
  static constexpr int kDepth = kPaddedDepth, kTile = kTileTokens;
  static constexpr bool kReduced = kIsReduced;
  /// The floats from one row to the next. An odd number of Quads keeps both products free of bank conflicts.
  static constexpr int kPitch = kDepth + 4;
  /// The blocks that a multiprocessor must have registers for. One computes while the other waits.
  static constexpr int kBlocks = kDepth == kBand ? 2 : 1;

  /// A value for each pair of an owned and a passing token. [step][2 row + i] is that of the tile's token
  /// 8 step + 2 `member` + i.
  using Pairs = float[kTile / kStep][4];
  /// A value for each channel of each owned token. [4 band + c][2 row + i] is that of the channel
  /// 32 band + 8 `member` + 4 i + c, so that a lane reads and writes whole Quads.
  using Sums = float[kDepth / kStep][4];
};

/// A lane's words of one factor of a matrix instruction, as TF32 values and what those leave out.
template <int kWords>
struct Factor {
  uint32_t high[kWords], low[kWords];
};

/// The tensor cores truncate. Growing a value by the mean loss first removes that bias and leaves an error of
/// at most 0.72 units in TF32's last place. It takes one instruction, and keeps NaN.
constexpr float kBeforeTruncation = 1 + 0x1.7p-12f;
constexpr uint32_t kTf32Bits = 0xffffe000;

template <class T, int kWords>
__device__ __forceinline__ Factor<kWords> toFactor(const float (&values)[kWords]) {
  Factor<kWords> factor{};
  DET_UNROLL
  for (int word = 0; word < kWords; ++word) {
    factor.high[word] = bitCast<uint32_t>(values[word] * kBeforeTruncation);
    if constexpr (!T::kReduced) {
      factor.high[word] &= kTf32Bits;
      factor.low[word] = bitCast<uint32_t>(values[word] - __uint_as_float(factor.high[word]));
    }
  }
  return factor;
}

/// Three products of TF32 values have the accuracy of one in float32: that of the low parts is negligible.
template <class T>
__device__ __forceinline__ void multiplyAdd(float (&sums)[4], const Factor<4>& a, const Factor<2>& b) {
  if constexpr (!T::kReduced) {
    multiplyTf32(sums, a.low, b.high[0], b.high[1]);
    multiplyTf32(sums, a.high, b.low[0], b.low[1]);
  }
  multiplyTf32(sums, a.high, b.high[0], b.high[1]);
}

/// `loadMatrices` for floats.
__device__ __forceinline__ Quad loadFloats(const float* row) {
  uint32_t words[4];
  loadMatrices(words, row);
  return {{__uint_as_float(words[0]), __uint_as_float(words[1]), __uint_as_float(words[2]),
           __uint_as_float(words[3])}};
}

/// Eight channels of a strip, as the left factor of a matrix instruction. Value i is of the lane's row i % 2.
template <class T>
__device__ __forceinline__ Quad loadStep(const float* strip, int step) {
  return loadFloats(strip + lane() % kStrip * T::kPitch + lane() / kStrip * 4 + step * kStep);
}

/// A strip as a left factor. Unless it is held in registers, each use reads it again. Holding both the high
/// and the low parts would leave no registers for a second block.
template <class T, bool kHeld = T::kReduced>
class StripFactors {
 public:
  __device__ __forceinline__ explicit StripFactors(const float* strip) : strip_(strip) {
    if constexpr (kHeld) {
      DET_UNROLL
      for (int step = 0; step < T::kDepth / kStep; ++step) held_[step] = read(step);
    }
  }

  __device__ __forceinline__ Factor<4> operator[](int step) const { return kHeld ? held_[step] : read(step); }

 private:
  __device__ __forceinline__ Factor<4> read(int step) const {
    return toFactor<T>(loadStep<T>(strip_, step).values);
  }

  const float* strip_;
  Factor<4> held_[T::kDepth / kStep];
};

/// Adds the dot product of each owned token with each of the tile's to `pairs`.
template <class T, bool kHeld>
__device__ __forceinline__ void addDotProducts(typename T::Pairs& pairs, const StripFactors<T, kHeld>& strip,
                                               const float* tile) {
  const float* row = tile + lane() % kStep * T::kPitch + lane() / kStep * 4;
  DET_UNROLL
  for (int step = 0; step < T::kDepth / kStep; step += 2) {
    const Factor<4> first = strip[step], second = strip[step + 1];
    DET_UNROLL
    for (int tokens = 0; tokens < T::kTile / kStep; ++tokens) {
      const Quad b = loadFloats(row + (tokens * T::kPitch + step) * kStep);
      multiplyAdd<T>(pairs[tokens], first, toFactor<T, 2>({b.values[0], b.values[1]}));
      multiplyAdd<T>(pairs[tokens], second, toFactor<T, 2>({b.values[2], b.values[3]}));
    }
  }
}

/// `addWeighted` for one band of channels, whose four steps start at `sums`.
///
/// The order of a sum's terms is free. With the tokens 2 `member` and 2 `member` + 1 in the place of the
/// words `member` and `member` + 4, one product's result is the next one's left factor, and no lane passes
/// values on.
template <class T>
__device__ __forceinline__ void addWeightedBand(float (*sums)[4], const typename T::Pairs& weights,
                                                const float* band) {
  const float* column = band + 2 * member() * T::kPitch + lane() / kMembers * 4;
  DET_UNROLL
  for (int tokens = 0; tokens < T::kTile / kStep; ++tokens) {
    const auto& own = weights[tokens];
    const Factor<4> a = toFactor<T, 4>({own[0], own[2], own[1], own[3]});
    const Quad even = *reinterpret_cast<const Quad*>(column + tokens * kStep * T::kPitch);
    const Quad odd = *reinterpret_cast<const Quad*>(column + (tokens * kStep + 1) * T::kPitch);
    DET_UNROLL
    for (int c = 0; c < 4; ++c) multiplyAdd<T>(sums[c], a, toFactor<T, 2>({even.values[c], odd.values[c]}));
  }
}

/// Adds the tile's tokens, each times its weight, to the sums of each owned token.
template <class T>
__device__ __forceinline__ void addWeighted(typename T::Sums& sums, const typename T::Pairs& weights,
                                            const float* tile) {
  DET_UNROLL
  for (int band = 0; band < T::kDepth / kBand; ++band) {
    if constexpr (T::kReduced) {
      addWeightedBand<T>(sums + 4 * band, weights, tile + band * kBand);
    } else {
      // The tensor cores also truncate their sums, so a long one would drift. They only add up one tile.
      float added[4][4] = {};
      addWeightedBand<T>(added, weights, tile + band * kBand);
      DET_UNROLL
      for (int at = 0; at < 16; ++at) sums[4 * band + at / 4][at % 4] += added[at / 4][at % 4];
    }
  }
}

/// Calls `body(value, row, step, i)` for each of a lane's values of Pairs or Sums.
template <int kSteps, class Body>
__device__ __forceinline__ void forEachValue(float (&values)[kSteps][4], const Body& body) {
  DET_UNROLL
  for (int step = 0; step < kSteps; ++step) {
    DET_UNROLL
    for (int at = 0; at < 4; ++at) body(values[step][at], at / 2, step, at % 2);
  }
}

}  // namespace det::gpu::flash
