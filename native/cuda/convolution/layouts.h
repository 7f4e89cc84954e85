// How one stage of an operand lies in shared memory, and how the matrix instructions read it.
//
// An operand has lines (the rows of the product for A, its columns for B) and a depth. A stage has as many
// rows of 128 bytes as lines. Chunks are permuted within their rows, so that reads spread over all banks.
// This is the 128-byte swizzle of wgmma.
#pragma once

#include "cuda/convolution/tiles.h"
#include "cuda/grid.h"
#include "cuda/instructions.h"

namespace det::convolution {

constexpr int kRowBytes = kStageChunks * sizeof(Chunk);

DET_INLINE int placeOf(int row, int chunk) { return row * kStageChunks + (chunk ^ (row & 7)); }

/// A wgmma descriptor of such rows, from an address in shared memory. `panelBytes` lie between lines 64 apart
/// in a transposed operand.
DET_INLINE uint64_t describeMatrix(uint32_t address, int panelBytes) {
  constexpr uint64_t kEightRows = uint64_t(8 * kRowBytes >> 4) << 32, kSwizzle128 = uint64_t(1) << 62;
  return ((address & 0x3ffff) >> 4 | panelBytes >> 4 << 16) | kEightRows | kSwizzle128;
}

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
struct LineRows {
  static constexpr bool kIsTransposed = false;
  /// The bytes from 16 values of depth to the next 16.
  static constexpr int kPairBytes = 2 * sizeof(Chunk);

  /// The lines from `line` on, at the `pair`th two chunks of the depth.
  __device__ __forceinline__ static void loadFragment(uint32_t (&words)[4], Side side, const Chunk* stage,
                                                      int line, int pair) {
    const int lane = threadIdx.x % gpu::kWarp;
    const Quarter quarter(side, lane / 8);
    gpu::loadMatrices(words,
                      stage + placeOf(line + 8 * quarter.lineHalf + lane % 8, 2 * pair + quarter.depthHalf));
  }

  /// The `chunk`th four floats of one line's depth.
  DET_INLINE static Chunk loadFloats(const Chunk* stage, int line, int chunk) {
    return stage[placeOf(line, chunk)];
  }
};

/// A row is a panel of lines at one depth: 64 lines of 16 bits, or 32 of floats. A panel has as many rows as
/// lines.
struct DepthRows {
  static constexpr bool kIsTransposed = true;
  static constexpr int kPairBytes = 16 * kRowBytes;

  __device__ __forceinline__ static void loadFragment(uint32_t (&words)[4], Side side, const Chunk* stage,
                                                      int line, int pair) {
    const int lane = threadIdx.x % gpu::kWarp;
    const Quarter quarter(side, lane / 8);
    const int row = line / 64 * 64 + 16 * pair + 8 * quarter.depthHalf + lane % 8;
    gpu::loadTransposedMatrices(words, stage + placeOf(row, line % 64 / 8 + quarter.lineHalf));
  }

  DET_INLINE static Chunk loadFloats(const Chunk* stage, int line, int chunk) {
    Chunk floats;
    DET_UNROLL
    for (int at = 0; at < 4; ++at) {
      floats.words[at] = stage[placeOf(line / 32 * 32 + 4 * chunk + at, line % 32 / 4)].words[line % 4];
    }
    return floats;
  }
};

}  // namespace det::convolution
