// The counter, on kernels whose counts are known. This file is instrumented as the kernels' sources are.
#include <cuda_runtime.h>
#include <gtest/gtest.h>

#include "cuda/emulation/counting/counts.h"
#include "cuda/instructions.h"
#include "kernels/stored.h"

namespace det::emulation {

Counts latest;
void report(const Counts& counts) { latest = counts; }

namespace {

using namespace gpu;
using Kernel = void (*)(const float* from, float* to);
using Pair = std::pair<int64_t, int64_t>;

constexpr size_t kBytes = 16 << 10;

Counts count(Kernel kernel, unsigned blocks = 1, unsigned threads = kWarpSize) {
  void* memory;
  cudaMalloc(&memory, 2 * kBytes);
  cudaLaunchConfig_t config{blocks, threads, kBytes, nullptr, nullptr, 0};
  cudaStreamCreateWithFlags(&config.stream, 0);
  cudaLaunchKernelEx(
      &config, +[](Kernel body, float* from) { awaitEarlierKernels(), body(from, from + kBytes / 4); },
      kernel, static_cast<float*>(memory));
  cudaStreamDestroy(config.stream);
  cudaFree(memory);
  return latest;
}

Pair sectors(Kernel kernel) {
  const Counts counts = count(kernel);
  return {counts.sectors, counts.leastSectors};
}

Pair wavefronts(Kernel kernel) {
  const Counts counts = count(kernel);
  return {counts.wavefronts, counts.leastWavefronts};
}

template <int kStride, int kOffset = 0>
void copy(const float* from, float* to) {
  to[threadIdx.x] = from[threadIdx.x * kStride + kOffset];
}

template <int kWidth>
void copyWide(const float* from, float* to) {
  float values[kWidth];
  stored(from).read(threadIdx.x * kWidth, values);
  stored(to).write(threadIdx.x * kWidth, values);
}

template <class T, int kStride>
void storeShared(const float*, float*) {
  gpu::sharedMemory<T>()[threadIdx.x * kStride] = T{};
}

template <int kRowChunks>
void loadRows(const float*, float*) {
  uint32_t words[4];
  loadMatrices(words, gpu::sharedMemory<Packet<4>>() + threadIdx.x * kRowChunks);
}

TEST(Counter, Sectors) {
  EXPECT_EQ(sectors(copy<1>), Pair(4 + 4, 4 + 4));
  EXPECT_EQ(sectors(copy<1, 1>), Pair(5 + 4, 4 + 4));
  EXPECT_EQ(sectors(copy<2>), Pair(8 + 4, 4 + 4));
  EXPECT_EQ(sectors(copy<8>), Pair(32 + 4, 4 + 4));
  EXPECT_EQ(sectors(copy<0>), Pair(1 + 4, 1 + 4));
}

TEST(Counter, WideAccessesStayWhole) {
  EXPECT_EQ(sectors(copyWide<4>), Pair(16 + 16, 16 + 16));
  // Each of two instructions takes half of every sector.
  EXPECT_EQ(sectors(copyWide<8>), Pair(64 + 64, 32 + 32));
}

TEST(Counter, EachTurnOfALoopIsARequest) {
  const Kernel rowEach = [](const float* from, float* to) {
    for (int at = 0; at < 8; ++at) to[threadIdx.x * 8 + at] = from[at * kWarpSize + threadIdx.x];
  };
  EXPECT_EQ(sectors(rowEach), Pair(8 * (32 + 4), 8 * (4 + 4)));
}

TEST(Counter, BankConflicts) {
  EXPECT_EQ(wavefronts(storeShared<float, 1>), Pair(1, 1));
  EXPECT_EQ(wavefronts(storeShared<float, 0>), Pair(1, 1));
  EXPECT_EQ(wavefronts(storeShared<float, 2>), Pair(2, 1));
  EXPECT_EQ(wavefronts(storeShared<float, 32>), Pair(32, 1));
  EXPECT_EQ(wavefronts(storeShared<float, 33>), Pair(1, 1));
  EXPECT_EQ(wavefronts(storeShared<Packet<4>, 1>), Pair(4, 4));
  EXPECT_EQ(wavefronts(storeShared<Packet<4>, 2>), Pair(8, 4));
}

TEST(Counter, MatrixLoads) {
  EXPECT_EQ(wavefronts(loadRows<8>), Pair(32, 4));
  EXPECT_EQ(wavefronts(loadRows<9>), Pair(4, 4));
}

TEST(Counter, AsynchronousCopiesOfZerosReadNothing) {
  const Counts counts = count([](const float* from, float*) {
    copyAsync(gpu::sharedMemory<Packet<4>>() + threadIdx.x, from + threadIdx.x * 8, threadIdx.x < 8);
    commitCopies();
    awaitCopies<0>();
  });
  EXPECT_EQ(Pair(counts.sectors, counts.leastSectors), Pair(8, 4));
  EXPECT_EQ(Pair(counts.wavefronts, counts.leastWavefronts), Pair(4, 4));
}

TEST(Counter, LongestThread) {
  const Kernel uneven = [](const float*, float* to) {
    const int length = blockIdx.x == 1 && threadIdx.x == 40 ? 1000 : 1;
    for (int at = 0; at < length; ++at) to[at] = float(at);
  };
  const Counts counts = count(uneven, 3, 64);
  EXPECT_EQ(Pair(counts.blocks, counts.threadsOfBlock), Pair(3, 64));
  EXPECT_EQ(Pair(counts.longestThread, counts.accesses), Pair(1000, 1000 + 3 * 64 - 1));
}

}  // namespace
}  // namespace det::emulation
