// One block's tile of a matrix product, fed through shared memory by asynchronous copies.
#pragma once

#include "cuda/convolution/layouts.h"
#include "cuda/warpgroup.h"

namespace det::convolution {

/// Each warp has a part of the tile, as blocks of 16 × 8 sums.
template <Algorithm kAlgorithm_, int kTile, class Layout>
struct Product {
  static constexpr Algorithm kAlgorithm = kAlgorithm_;
  static constexpr int kRows = kTiles[kTile].rows, kColumns = kTiles[kTile].columns;
  static constexpr int kThreads = kTiles[kTile].threads(), kSharedBytes = kTiles[kTile].sharedBytes();
  static constexpr bool kByWarpgroups = kTiles[kTile].byWarpgroups;
  /// Without tensor cores, the operands take registers too.
  static constexpr int kBlocksEach = kAlgorithm == Algorithm::f32 ? 1 : kTiles[kTile].mostBlocks;
  /// A kernel that is not compiled for an architecture is never launched on it.
  static constexpr bool kIsCompiled = !kByWarpgroups || gpu::kCompilesWarpgroups;

  /// In each stage a thread copies the same chunk of rows that lie this far apart.
  static constexpr int kCopyStep = kThreads / kStageChunks;
  __device__ __forceinline__ static int copiedChunk() { return threadIdx.x % kStageChunks; }
  __device__ __forceinline__ static int copiedRow(int copy) {
    return threadIdx.x / kStageChunks + copy * kCopyStep;
  }

  /// Fills the thread's `copy`th place in a stage with `from[at]`, or with zeros unless `real`.
  __device__ __forceinline__ static void fill(Chunk* stage, int copy, const Chunk* from, uint32_t at,
                                              bool real) {
    gpu::copyAsync(stage + placeOf(copiedRow(0), copiedChunk()) + copy * kThreads, from + at, real);
  }

  /// The finished tile takes the stages' place. Padding its rows avoids bank conflicts.
  struct Result {
    alignas(16) float sums[kRows][kColumns + 8];
    /// A word for each row, for the kernel's own use.
    int notes[kRows];

    template <int kWidth>
    __device__ __forceinline__ void read(int row, int column, float (&values)[kWidth]) const {
      StoredInput{reinterpret_cast<const std::byte*>(sums[row])}.read(column, values);
    }
  };

  /// Every thread of the block must call this. `fetch(step, a, b)` fills the stages of one step, and
  /// `note(row)` gives a row's note.
  template <class Fetch, class Note>
  __device__ __forceinline__ static const Result& compute(int steps, const Fetch& fetch, const Note& note) {
    Chunk* const shared = gpu::sharedMemory<Chunk>();
    const auto stageOf = [&](int step) {
      return shared + uint32_t(step) % kStages * ((kRows + kColumns) * kStageChunks);
    };
    const auto prefetch = [&](int step) {
      if (step < steps) fetch(step, stageOf(step), stageOf(step) + kRows * kStageChunks);
      gpu::commitCopies();
    };
    _Pragma("unroll 1") for (int step = 0; step < kAhead; ++step) prefetch(step);
    Sums sums = {};
    _Pragma("unroll 1") for (int step = 0; step < steps; ++step) {
      // Past the barrier, this step's data has arrived, and nobody still reads the stage that is filled next.
      gpu::awaitCopies<kAhead - 1>();
      if constexpr (kByWarpgroups) gpu::showCopiesToProducts();
      __syncthreads();
      const Chunk *a = stageOf(step), *b = a + kRows * kStageChunks;
      if constexpr (kByWarpgroups) startProducts(sums, a, b);
      prefetch(step + kAhead);
      if constexpr (kByWarpgroups) {
        gpu::awaitProducts<kUnfinished>(sums[0]);
      } else if constexpr (kAlgorithm == Algorithm::f32) {
        addFloats(sums, a, b);
      } else {
        addMatrices(sums, a, b);
      }
    }
    if constexpr (kByWarpgroups) gpu::awaitProducts<0>(sums[0]);
    return publish(sums, note);
  }

 private:
  static constexpr int kStages = kTiles[kTile].stages;
  /// In a block that has its multiprocessor to itself, one step's wgmma products still run while the next
  /// step's are issued.
  static constexpr int kUnfinished = kByWarpgroups && kTiles[kTile].mostBlocks == 1;
  static constexpr int kAhead = kStages - 1 - kUnfinished;

  static constexpr int kColumnBlocks = kByWarpgroups ? kColumns / 8 : 4;
  static constexpr int kWarpsDown = kThreads / gpu::kWarp / (kColumns / 8 / kColumnBlocks);
  static constexpr int kRowBlocks = kRows / 16 / kWarpsDown;
  using Sums = float[kRowBlocks][kColumnBlocks][4];

  __device__ __forceinline__ static int warpRow() {
    return threadIdx.x / gpu::kWarp % kWarpsDown * (16 * kRowBlocks);
  }
  __device__ __forceinline__ static int warpColumn() {
    return threadIdx.x / gpu::kWarp / kWarpsDown * (8 * kColumnBlocks);
  }
  /// Where the thread's `index`th sum of a block lies in the tile.
  __device__ __forceinline__ static int rowOf(int block, int index) {
    return warpRow() + 16 * block + index / 2 * 8 + threadIdx.x % gpu::kWarp / 4;
  }
  __device__ __forceinline__ static int columnOf(int block, int index) {
    return warpColumn() + 8 * block + threadIdx.x % 4 * 2 + index % 2;
  }

  __device__ __forceinline__ static void startProducts(Sums& sums, const Chunk* a, const Chunk* b) {
    constexpr int kPanelBytes = 64 * kRowBytes;
    const uint64_t rows = describeMatrix(gpu::sharedAddress(a) + warpRow() / 64 * kPanelBytes, kPanelBytes);
    const uint64_t columns = describeMatrix(gpu::sharedAddress(b), kPanelBytes);
    gpu::beginProducts();
    DET_UNROLL
    for (int pair = 0; pair < kStageChunks / 2; ++pair) {
      const int offset = pair * Layout::kPairBytes >> 4;
      gpu::multiplyAsync<typeOf(kAlgorithm), Layout::kIsTransposed>(sums[0], rows + offset, columns + offset);
    }
    gpu::commitProducts();
  }

  __device__ __forceinline__ static void addMatrices(Sums& sums, const Chunk* a, const Chunk* b) {
    DET_UNROLL
    for (int pair = 0; pair < kStageChunks / 2; ++pair) {
      uint32_t columns[kColumnBlocks / 2][4];
      DET_UNROLL
      for (int j = 0; j < kColumnBlocks / 2; ++j) {
        Layout::loadFragment(columns[j], Side::b, b, warpColumn() + 16 * j, pair);
      }
      DET_UNROLL
      for (int i = 0; i < kRowBlocks; ++i) {
        uint32_t rows[4];
        Layout::loadFragment(rows, Side::a, a, warpRow() + 16 * i, pair);
        DET_UNROLL
        for (int j = 0; j < kColumnBlocks; ++j) {
          const uint32_t early = columns[j / 2][j % 2 * 2], late = columns[j / 2][j % 2 * 2 + 1];
          if constexpr (kAlgorithm == Algorithm::bf16) {
            gpu::multiplyBfloat16(sums[i][j], rows, early, late);
          } else {
            gpu::multiplyFloat16(sums[i][j], rows, early, late);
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
  template <class Note>
  __device__ __forceinline__ static const Result& publish(const Sums& sums, const Note& note) {
    static_assert(sizeof(Result) <= kSharedBytes);
    Result& result = *gpu::sharedMemory<Result>();
    __syncthreads();
    DET_UNROLL
    for (int i = 0; i < kRowBlocks; ++i) {
      DET_UNROLL
      for (int at = 0; at < 4 * kColumnBlocks; at += 2) {
        const float pair[2] = {sums[i][at / 4][at % 4], sums[i][at / 4][at % 4 + 1]};
        StoredOutput{reinterpret_cast<std::byte*>(result.sums[rowOf(i, at % 4)])}.write(columnOf(at / 4, 0),
                                                                                        pair);
      }
    }
    if (threadIdx.x < kRows) result.notes[threadIdx.x] = note(threadIdx.x);
    __syncthreads();
    return result;
  }
};

/// Calls `use(product)` with an empty value of the type that fits. Only the passes have products in float16.
template <class Layout, int kTile = 0, class Use>
void withProduct(Algorithm algorithm, int tile, const Use& use) {
  using enum Algorithm;
  if constexpr (kTile + 1 < kTileCount) {
    if (tile > kTile) return withProduct<Layout, kTile + 1>(algorithm, tile, use);
  }
  if (algorithm == bf16) return use(Product<bf16, kTile, Layout>{});
  if constexpr (!Layout::kIsTransposed) {
    if (algorithm == f16) return use(Product<f16, kTile, Layout>{});
  }
  if constexpr (!kTiles[kTile].byWarpgroups) {
    if (algorithm == f32) return use(Product<f32, kTile, Layout>{});
  }
  fail("the algorithm does not support this direction");
}

}  // namespace det::convolution
