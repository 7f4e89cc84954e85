// How one stage of an operand lies in shared memory, and how a warp reads it.
//
// An operand has lines (the rows of the product for A, its columns for B) and a depth. A stage holds 128
// bytes of each line's depth. Chunks are permuted within their rows so that reads spread over all banks.
#pragma once

#include "cuda/convolution/operands.h"
#include "cuda/instructions.h"
#include "cuda/launch.h"

namespace det::convolution {

constexpr int kStageChunks = 8;

/// A fragment covers 16 lines and two chunks of depth in four quarters, one a register. The matrix
/// instruction wants A's quarters with the lines changing first, and B's with the depth changing first.
enum class Side { a, b };

struct Quarter {
  int lineHalf, depthHalf;

  DET_INLINE Quarter(Side side, int index)
      : lineHalf(side == Side::a ? index % 2 : index / 2),
        depthHalf(side == Side::a ? index / 2 : index % 2) {}
};

/// A row is one line's depth.
template <Algorithm, int kLines>
struct LineRows {
  static constexpr int kRowChunks = kStageChunks;

  DET_INLINE static int place(int row, int chunk) { return row * kRowChunks + (chunk ^ (row & 7)); }

  /// The lines from `line` on, at the `pair`th two chunks of the depth.
  __device__ __forceinline__ static void loadFragment(uint32_t (&words)[4], Side side, const Chunk* stage,
                                                      int line, int pair) {
    const int lane = threadIdx.x % gpu::kWarp;
    const Quarter quarter(side, lane / 8);
    gpu::loadMatrices(words,
                      stage + place(line + 8 * quarter.lineHalf + lane % 8, 2 * pair + quarter.depthHalf));
  }

  /// The `chunk`th four floats of one line's depth.
  DET_INLINE static Chunk loadFloats(const Chunk* stage, int line, int chunk) {
    return stage[place(line, chunk)];
  }
};

/// A row is all lines at one depth.
template <Algorithm kAlgorithm, int kLines>
struct DepthRows {
  static constexpr int kValues = chunkValues(kAlgorithm), kRowChunks = kLines / kValues;

  DET_INLINE static int place(int row, int chunk) {
    return row * kRowChunks + (chunk ^ (kAlgorithm == Algorithm::bf16 ? row & 7 : 2 * (row & 3)));
  }

  DET_INLINE static uint32_t word(const Chunk* stage, int line, int depth) {
    return stage[place(depth, line / 4)].words[line % 4];
  }

  __device__ __forceinline__ static void loadFragment(uint32_t (&words)[4], Side side, const Chunk* stage,
                                                      int line, int pair) {
    const int lane = threadIdx.x % gpu::kWarp;
    if constexpr (kAlgorithm == Algorithm::bf16) {
      const Quarter quarter(side, lane / 8);
      gpu::loadTransposedMatrices(
          words, stage + place(16 * pair + 8 * quarter.depthHalf + lane % 8, line / 8 + quarter.lineHalf));
    } else {
      // No instruction transposes 32-bit values.
      DET_UNROLL
      for (int index = 0; index < 4; ++index) {
        const Quarter quarter(side, index);
        words[index] =
            word(stage, line + 8 * quarter.lineHalf + lane / 4, 8 * pair + 4 * quarter.depthHalf + lane % 4);
      }
    }
  }

  DET_INLINE static Chunk loadFloats(const Chunk* stage, int line, int chunk) {
    return {{word(stage, line, 4 * chunk), word(stage, line, 4 * chunk + 1), word(stage, line, 4 * chunk + 2),
             word(stage, line, 4 * chunk + 3)}};
  }
};

}  // namespace det::convolution
