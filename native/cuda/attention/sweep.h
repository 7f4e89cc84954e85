// Moves one block's data: its own tokens in, the other side's tokens past them, and the results out.
#pragma once

#include "cuda/attention/plan.h"

namespace det::gpu::flash {

/// The passing tokens that a warp meets in one round.
struct Tile {
  int first;
  /// In shared memory. Rows past the last token are zero.
  const float* arrays[kPassingArrays];
};

/// All arrays in global memory are [N, tokens, heads, depth]. A block's threads must make the same calls.
template <class T>
class Sweep {
 public:
  /// Starts to copy the first tiles of the two passing arrays.
  __device__ __forceinline__ Sweep(const Plan& plan, const float* first, const float* second)
      : plan_(plan), layout_{plan.splits, plan.ownedRows()}, passing_{first, second} {
    const unsigned blocks = plan.blocksOfHead(), head = blockIdx.x / blocks, warp = threadIdx.x / kWarp;
    image_ = head / plan.heads;
    head_ = head % plan.heads;
    firstOfBlock_ = blockIdx.x % blocks * plan.ownedRows();
    split_ = warp / plan.strips;
    rowOfStrip_ = warp % plan.strips * kStrip;
    copyRound(0, 0);
  }

  __device__ __forceinline__ const Plan& plan() const { return plan_; }
  __device__ __forceinline__ int64_t image() const { return image_; }
  __device__ __forceinline__ int64_t head() const { return head_; }
  __device__ __forceinline__ int split() const { return split_; }
  /// The first token of this warp's strip.
  __device__ __forceinline__ int firstOwned() const { return firstOfBlock_ + rowOfStrip_; }
  __device__ __forceinline__ bool ownsTokens() const { return firstOwned() < int(plan_.owned.length); }

  /// Starts to copy the block's tokens of `array`. Gives this warp's strip, which is there after `await`.
  __device__ __forceinline__ const float* own(int index, const float* array) const {
    float* rows = sharedMemory<float>() + layout_.owned(index);
    copyRows<1>(rows, 0, {array}, offset(plan_.owned.length, firstOfBlock_), plan_.ownedRows(),
                int(plan_.owned.length) - firstOfBlock_);
    return rows + rowOfStrip_ * T::kPitch;
  }

  /// Waits for all of the block's copies.
  __device__ __forceinline__ void await() const {
    commitCopies();
    awaitCopies<0>();
    __syncthreads();
  }

  /// Calls `meet(tile)` for each tile of this warp's split. It follows `await`.
  template <class Meet>
  __device__ __forceinline__ void pass(const Meet& meet) const {
    const int length = int(plan_.passing.length);
    for (int first = 0, stage = 0; first < length; first += roundTokens(), stage ^= 1) {
      if (first + roundTokens() < length) copyRound(first + roundTokens(), stage ^ 1);
      const float* rows = sharedMemory<float>() + split_ * T::kTile * T::kPitch;
      const Tile tile{first + split_ * T::kTile,
                      {rows + layout_.passing(stage, 0), rows + layout_.passing(stage, 1)}};
      if (tile.first < length && ownsTokens()) meet(tile);
      await();
    }
  }

  /// Two floats in shared memory, through which a split tells the others about one of this lane's rows.
  __device__ __forceinline__ float* exchange(int split, int row) const {
    return sharedMemory<float>() + layout_.exchange() + 2 * resultRow(split, row);
  }

  /// Adds up the splits' sums, each times its factor for the row, and writes them to the owned tokens of
  /// `array`, whose images have `tokens` tokens. It follows `pass`.
  __device__ __forceinline__ void write(const typename T::Sums& sums, const float (&factors)[kLaneRows],
                                        float* array, int64_t tokens) const {
    DET_UNROLL
    for (int row = 0; row < kLaneRows; ++row) {
      float* to = sharedMemory<float>() + resultRow(split_, row) * T::kPitch + member() * kStep;
      DET_UNROLL
      for (int at = 0; at < 2 * T::kDepth / kBand; ++at) {
        const int band = at / 2, i = at % 2;
        Quad quad;
        DET_UNROLL
        for (int c = 0; c < 4; ++c) quad.values[c] = factors[row] * sums[4 * band + c][2 * row + i];
        *reinterpret_cast<Quad*>(to + band * kBand + 4 * i) = quad;
      }
    }
    __syncthreads();
    const int rows = minimum(plan_.ownedRows(), int(plan_.owned.length) - firstOfBlock_);
    float* to = array + offset(tokens, firstOfBlock_) + channel();
    for (int row = threadIdx.x / kRowThreads; row < rows; row += rowsAtOnce()) {
      storeQuad(to + row * tokenStep(), sumOfSplits(row));
    }
    __syncthreads();
  }

 private:
  /// Between global and shared memory, a thread moves one Quad of a row.
  static constexpr int kRowThreads = T::kDepth / 4;

  __device__ __forceinline__ static int channel() { return threadIdx.x % kRowThreads * 4; }
  __device__ __forceinline__ int rowsAtOnce() const {
    return plan_.splits * plan_.strips * (kWarp / kRowThreads);
  }
  /// Whether the Quads of a row in global memory are whole and aligned.
  __device__ __forceinline__ bool hasQuads() const { return plan_.depth % 4 == 0; }
  __device__ __forceinline__ int roundTokens() const { return plan_.splits * T::kTile; }
  __device__ __forceinline__ int64_t tokenStep() const { return plan_.tokenStep; }

  /// Where the block's head of `token` starts, if an image has `tokens` tokens.
  __device__ __forceinline__ int64_t offset(int64_t tokens, int token) const {
    return (image() * tokens + token) * tokenStep() + head_ * plan_.depth;
  }

  __device__ __forceinline__ int resultRow(int split, int row) const {
    return split * plan_.ownedRows() + rowOfStrip_ + stripRow(row);
  }

  /// Fills `rows` rows of shared memory for each array: up to `real` with the tokens from `start` on, and the
  /// rest with zeros. The arrays' rows follow each other `arrayRows` apart.
  template <int kArrays>
  __device__ __forceinline__ void copyRows(float* to, int arrayRows, const float* const (&arrays)[kArrays],
                                           int64_t start, int rows, int real) const {
    const int firstRow = threadIdx.x / kRowThreads;
    int64_t at = start + firstRow * tokenStep() + channel();
    to += firstRow * T::kPitch + channel();
    if (channel() >= plan_.depth) real = 0;
#pragma unroll 1
    for (int row = firstRow; row < rows; row += rowsAtOnce()) {
      DET_UNROLL
      for (int array = 0; array < kArrays; ++array) {
        copyQuad(to + array * arrayRows * T::kPitch, arrays[array] + (row < real ? at : 0), row < real);
      }
      at += rowsAtOnce() * tokenStep();
      to += rowsAtOnce() * T::kPitch;
    }
  }

  /// Starts to copy those of this thread's channels that the head has. The others are zero.
  __device__ __forceinline__ void copyQuad(float* to, const float* from, bool isReal) const {
    if (hasQuads()) return copyAsync(to, from, isReal);
    Quad quad;
    DET_UNROLL
    for (int c = 0; c < 4; ++c) quad.values[c] = isReal && channel() + c < plan_.depth ? from[c] : 0;
    *reinterpret_cast<Quad*>(to) = quad;
  }

  /// Starts to copy a tile for each split, from the token `first` on.
  __device__ __forceinline__ void copyRound(int first, int stage) const {
    const int left = int(plan_.passing.length) - first;
    const int rows = minimum(roundTokens(), (left + T::kTile - 1) & -T::kTile);
    copyRows(sharedMemory<float>() + layout_.passing(stage, 0), roundTokens(), passing_,
             offset(plan_.passing.length, first), rows, left);
  }

  __device__ __forceinline__ Quad sumOfSplits(int row) const {
    const float* from = sharedMemory<float>() + row * T::kPitch + channel();
    Quad sum{};
#pragma unroll 2
    for (int split = 0; split < plan_.splits; ++split) {
      const Quad part = *reinterpret_cast<const Quad*>(from + split * plan_.ownedRows() * T::kPitch);
      DET_UNROLL
      for (int c = 0; c < 4; ++c) sum.values[c] += part.values[c];
    }
    return sum;
  }

  /// Writes those of this thread's channels that the head has.
  __device__ __forceinline__ void storeQuad(float* to, const Quad& quad) const {
    if (hasQuads()) {
      if (channel() < plan_.depth) *reinterpret_cast<Quad*>(to) = quad;
      return;
    }
    DET_UNROLL
    for (int c = 0; c < 4; ++c) {
      if (channel() + c < plan_.depth) to[c] = quad.values[c];
    }
  }

  const Plan& plan_;
  SharedLayout<T> layout_;
  const float* passing_[kPassingArrays];
  int image_, head_, firstOfBlock_, split_, rowOfStrip_;
};

}  // namespace det::gpu::flash
