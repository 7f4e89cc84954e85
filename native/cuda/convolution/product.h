// One block's square tile of a matrix product, fed through shared memory by asynchronous copies.
#pragma once

#include "cuda/convolution/layouts.h"

namespace det::convolution {

constexpr int kSmallTile = 64, kLargeTile = 128;

/// How many blocks should share a multiprocessor, which limits their registers.
constexpr int blocksEach(Algorithm algorithm, int side) {
  return side == kSmallTile ? 3 : algorithm == Algorithm::f32 ? 1 : 2;
}

/// Two rows of warps cover the tile, each warp with blocks of 16 × 8 sums. The order of each sum is the same
/// for both sizes of tile, so the choice between them changes no bit.
template <Algorithm kAlgorithm_, int kSide_, template <Algorithm, int> class Rows>
struct Product {
  static constexpr Algorithm kAlgorithm = kAlgorithm_;
  static constexpr int kSide = kSide_, kThreads = 2 * kSide;
  using Layout = Rows<kAlgorithm, kSide>;

  static constexpr int kBlocksEach = blocksEach(kAlgorithm, kSide);
  static constexpr int kStages = 3, kOperandChunks = kSide * kStageChunks;
  static constexpr int kSharedBytes = kStages * 2 * kOperandChunks * sizeof(Chunk);

  /// In each stage a thread copies the same chunk of this many rows of each operand.
  static constexpr int kCopies = kOperandChunks / kThreads;
  __device__ __forceinline__ static int copiedChunk() { return threadIdx.x % Layout::kRowChunks; }
  __device__ __forceinline__ static int copiedRow(int copy) {
    return threadIdx.x / Layout::kRowChunks + copy * (kThreads / Layout::kRowChunks);
  }

  /// Fills the thread's `copy`th place in a stage with `from[at]`, or with zeros unless `real`.
  __device__ __forceinline__ static void fill(Chunk* stage, int copy, const Chunk* from, uint32_t at,
                                              bool real) {
    gpu::copyAsync(stage + Layout::place(copiedRow(copy), copiedChunk()), from + (real ? at : 0), real);
  }

  /// The finished tile takes the stages' place. Padding its rows avoids bank conflicts.
  struct Result {
    float sums[kSide][kSide + 8];
  };

  /// Every thread of the block must call this. `fetch(step, a, b)` fills the stages of one step.
  template <class Fetch>
  __device__ __forceinline__ static const Result& compute(int steps, const Fetch& fetch) {
    Chunk* const shared = gpu::sharedMemory<Chunk>();
    const auto stageOf = [&](int step) { return shared + uint32_t(step) % kStages * (2 * kOperandChunks); };
    Sums sums = {};
    // The first turns only fetch.
    for (int step = 1 - kStages; step < steps; ++step) {
      // Past the barrier, this step's data has arrived, and nobody still reads the stage that is filled next.
      gpu::awaitCopies<kStages - 2>();
      __syncthreads();
      const int ahead = step + kStages - 1;
      if (ahead < steps) fetch(ahead, stageOf(ahead), stageOf(ahead) + kOperandChunks);
      gpu::commitCopies();
      if (step < 0) continue;
      if constexpr (kAlgorithm == Algorithm::f32) {
        addFloats(sums, stageOf(step), stageOf(step) + kOperandChunks);
      } else {
        addMatrices(sums, stageOf(step), stageOf(step) + kOperandChunks);
      }
    }
    return publish(sums);
  }

 private:
  static constexpr int kRowBlocks = kSide / 2 / 16, kColumnBlocks = 4;
  using Sums = float[kRowBlocks][kColumnBlocks][4];

  __device__ __forceinline__ static int warpRow() { return threadIdx.x / gpu::kWarp % 2 * (16 * kRowBlocks); }
  __device__ __forceinline__ static int warpColumn() {
    return threadIdx.x / gpu::kWarp / 2 * (8 * kColumnBlocks);
  }
  /// Where the thread's `index`th sum of a block lies in the tile.
  __device__ __forceinline__ static int rowOf(int block, int index) {
    return warpRow() + 16 * block + index / 2 * 8 + threadIdx.x % gpu::kWarp / 4;
  }
  __device__ __forceinline__ static int columnOf(int block, int index) {
    return warpColumn() + 8 * block + threadIdx.x % 4 * 2 + index % 2;
  }

  __device__ __forceinline__ static void load(uint32_t (&words)[4], Side side, const Chunk* stage, int line,
                                              int pair) {
    Layout::loadFragment(words, side, stage, line, pair);
    if constexpr (kAlgorithm == Algorithm::tf32) {
      DET_UNROLL
      for (int at = 0; at < 4; ++at) words[at] = gpu::roundToTf32(words[at]);
    }
  }

  __device__ __forceinline__ static void addMatrices(Sums& sums, const Chunk* a, const Chunk* b) {
    DET_UNROLL
    for (int pair = 0; pair < kStageChunks / 2; ++pair) {
      uint32_t columns[kColumnBlocks / 2][4];
      DET_UNROLL
      for (int j = 0; j < kColumnBlocks / 2; ++j) load(columns[j], Side::b, b, warpColumn() + 16 * j, pair);
      DET_UNROLL
      for (int i = 0; i < kRowBlocks; ++i) {
        uint32_t rows[4];
        load(rows, Side::a, a, warpRow() + 16 * i, pair);
        DET_UNROLL
        for (int j = 0; j < kColumnBlocks; ++j) {
          const uint32_t early = columns[j / 2][j % 2 * 2], late = columns[j / 2][j % 2 * 2 + 1];
          if constexpr (kAlgorithm == Algorithm::bf16) {
            gpu::multiplyBfloat16(sums[i][j], rows, early, late);
          } else {
            gpu::multiplyTf32(sums[i][j], rows, early, late);
          }
        }
      }
    }
  }

  /// True float32, which tensor cores do not have. Each thread owns the same sums as it does there.
  __device__ __forceinline__ static void addFloats(Sums& sums, const Chunk* a, const Chunk* b) {
    _Pragma("unroll 1") for (int chunk = 0; chunk < kStageChunks; ++chunk) {
      Chunk columns[2 * kColumnBlocks];
      DET_UNROLL
      for (int j = 0; j < 2 * kColumnBlocks; ++j)
        columns[j] = Layout::loadFloats(b, columnOf(j / 2, j), chunk);
      DET_UNROLL
      for (int i = 0; i < 2 * kRowBlocks; ++i) {
        const Chunk row = Layout::loadFloats(a, rowOf(i / 2, i % 2 * 2), chunk);
        DET_UNROLL
        for (int j = 0; j < 2 * kColumnBlocks; ++j) {
          float& sum = sums[i / 2][j / 2][i % 2 * 2 + j % 2];
          DET_UNROLL
          for (int at = 0; at < 4; ++at) {
            sum += __uint_as_float(row.words[at]) * __uint_as_float(columns[j].words[at]);
          }
        }
      }
    }
  }

  /// Going through shared memory lets a warp store whole runs of channels.
  __device__ __forceinline__ static const Result& publish(const Sums& sums) {
    static_assert(sizeof(Result) <= kSharedBytes);
    Result& result = *gpu::sharedMemory<Result>();
    __syncthreads();
    DET_UNROLL
    for (int i = 0; i < kRowBlocks; ++i) {
      DET_UNROLL
      for (int at = 0; at < 4 * kColumnBlocks; ++at) {
        result.sums[rowOf(i, at % 4)][columnOf(at / 4, at % 4)] = sums[i][at / 4][at % 4];
      }
    }
    __syncthreads();
    return result;
  }
};

/// Calls `use(product)` with an empty value of the type that fits.
template <template <Algorithm, int> class Rows, class Use>
void withProduct(Algorithm algorithm, int side, const Use& use) {
  using enum Algorithm;
  const bool large = side == kLargeTile;
  if (algorithm == bf16)
    return large ? use(Product<bf16, kLargeTile, Rows>{}) : use(Product<bf16, kSmallTile, Rows>{});
  if (algorithm == tf32)
    return large ? use(Product<tf32, kLargeTile, Rows>{}) : use(Product<tf32, kSmallTile, Rows>{});
  return large ? use(Product<f32, kLargeTile, Rows>{}) : use(Product<f32, kSmallTile, Rows>{});
}

}  // namespace det::convolution
