// Runs kernel bodies on the GPU. cpu/launch.h offers the same functions, and documents them.
#pragma once

#include <numeric>

#include "cuda/grid.h"
#include "kernels/channel_blocks.h"
#include "kernels/raster.h"

// nvcc compiles bodies for the host too, where they never run and these instructions do not exist.
#if defined(__CUDA_ARCH__) || !defined(__CUDACC__)
#define DET_HAS_GPU_INSTRUCTIONS
#endif

namespace det {

/// Adjacent threads of a warp.
template <int kWanted>
struct Team {
  static constexpr int kSize = kWanted;
  int member;
  bool leads;

  /// The whole warp must call this.
  template <class T, class Combine>
  DET_INLINE static T reduce(T value, [[maybe_unused]] const Combine& combine) {
#ifdef DET_HAS_GPU_INSTRUCTIONS
    DET_UNROLL
    for (int distance = kSize / 2; distance > 0; distance /= 2)
      value = combine(value, __shfl_xor_sync(0xffffffff, value, distance));
#endif
    return value;
  }

  template <class T>
  DET_INLINE static T sum(T value) {
    return reduce(value, [](T a, T b) { return a + b; });
  }
};

namespace gpu {

constexpr int kStrideThreads = 128;
/// A few times what a multiprocessor holds at once, so that uneven work evens out.
constexpr int kStrideBlocksEach = 64;

/// As a grid constant, `body` is read where it lies. Otherwise each thread would copy it to index its arrays.
/// Without a least number of blocks, the assembler spills registers to fit one more block.
template <class Body>
__global__ void __launch_bounds__(kStrideThreads, 1)
    stride(int64_t count, const __grid_constant__ Body body) {
  awaitEarlierKernels();
  const int64_t threads = int64_t(gridDim.x) * kStrideThreads;
  for (int64_t at = int64_t(blockIdx.x) * kStrideThreads + threadIdx.x; at < count; at += threads) body(at);
}

// In these, the body must stay the last member: nvcc's stand-in for a lambda is longer on the host.
template <class Body>
struct RowBody {
  Divisor channels;
  Body body;

  __device__ void operator()(int64_t index) const {
    const auto [row, channel] = channels.divide(int(index));
    body(uint32_t(row), uint32_t(channel), int64_t(uint32_t(channel)) + 1);
  }
};

template <int kWidth, class Body>
struct WideBody {
  Body body;

  __device__ void operator()(int64_t row, int64_t block, int64_t) const {
    body(Groups<kWidth>{}, row, block * kWidth, (block + 1) * kWidth);
  }
};

template <class Body>
struct ScatterBody {
  Divisor items;
  Body body;

  __device__ void operator()(int64_t row, int64_t begin, int64_t end) const {
    const auto [target, item] = items.divide(int(row));
    body(target, item, begin, end);
  }

  template <class Width>
  __device__ void operator()(Width width, int64_t row, int64_t begin, int64_t end) const {
    const auto [target, item] = items.divide(int(row));
    body(width, target, item, begin, end);
  }
};

template <int kSize, class Body>
struct TeamBody {
  int64_t count;
  Body body;

  /// Teams that only fill the last warp repeat the last index, and have no leader.
  __device__ void operator()(int64_t thread) const {
    const int64_t index = uint64_t(thread) / kSize;
    const int member = uint64_t(thread) % kSize;
    body(minimum(index, count - 1), Team<kSize>{member, member == 0 && index < count});
  }
};

}  // namespace gpu

/// One thread an index.
template <class Body>
void launch(const Call& call, int64_t count, int64_t, const Body& body) {
  using namespace gpu;
  const int64_t most = int64_t(call.device->multiprocessors) * kStrideBlocksEach;
  launchGrid(call, {minimum(divideUp(count, kStrideThreads), most), kStrideThreads}, stride<Body>, count,
             body);
}

template <int kWanted, class Body>
void launchTeams(const Call& call, int64_t count, int64_t values, const Body& body) {
  launch(call, roundUp(count * kWanted, gpu::kWarp), values, gpu::TeamBody<kWanted, Body>{count, body});
}

/// One thread a channel.
template <class Body>
void launchRows(const Call& call, int64_t rows, int64_t channels, int64_t steps, const Body& body) {
  require(rows * channels <= INT32_MAX, "the work needs 2^31 GPU threads or more. Use a smaller batch");
  launch(call, rows * channels, steps, gpu::RowBody<Body>{divisorOf(channels), body});
}

/// One thread for each 8, 4 or 1 adjacent channels.
template <int kWidest, class Body>
void launchWideRows(const Call& call, int64_t rows, int64_t channels, int64_t steps, const Body& body,
                    int64_t alignment = 0) {
  static_assert(kWidest == 8 || kWidest == 4 || kWidest == 1);
  if (std::gcd(channels, alignment) % kWidest == 0) {
    launchRows(call, rows, channels / kWidest, steps, gpu::WideBody<kWidest, Body>{body});
  } else if constexpr (kWidest > 1) {
    launchWideRows<kWidest == 8 ? 4 : 1>(call, rows, channels, steps, body, alignment);
  }
}

/// One thread for each channel of each item, so the order of a sum varies from run to run.
template <class Body>
void launchScatter(const Call& call, int64_t targets, int64_t items, int64_t channels, const Body& body) {
  launchRows(call, targets * items, channels, 1, gpu::ScatterBody<Body>{divisorOf(items), body});
}

/// A thread takes the channels that one atomic instruction adds: four from sm_90 on, and one before.
template <int kWidest, class Body>
void launchWideScatter(const Call& call, int64_t targets, int64_t items, int64_t channels, const Body& body) {
  launchWideRows<(kWidest < 4 ? 1 : 4)>(call, targets * items, channels, 1,
                                        gpu::ScatterBody<Body>{divisorOf(items), body},
                                        call.device->architecture >= 90 ? 4 : 1);
}

DET_INLINE void accumulate([[maybe_unused]] float* to, [[maybe_unused]] Floats lanes, int64_t) {
#ifdef DET_HAS_GPU_INSTRUCTIONS
  if (lanes != 0) atomicAdd(to, lanes);
#endif
}

template <int kGroups>
DET_INLINE void accumulate(float* to, const Floats (&groups)[kGroups], int64_t count) {
#if defined(DET_EMULATED) || __CUDA_ARCH__ >= 900
  if constexpr (kGroups == 4) {
    if (groups[0] != 0 || groups[1] != 0 || groups[2] != 0 || groups[3] != 0)
      atomicAdd(reinterpret_cast<float4*>(to), float4{groups[0], groups[1], groups[2], groups[3]});
  } else
#endif
  {
    DET_UNROLL
    for (int g = 0; g < kGroups; ++g) accumulate(to + g, groups[g], count);
  }
}

/// Stores one record for each thread of a warp, so that each instruction writes whole sectors. The records
/// must lie end to end in the order of the threads, and the whole warp must call this.
template <int kSize>
DET_INLINE void storeByWarp([[maybe_unused]] float* to, [[maybe_unused]] const float (&record)[kSize]) {
#ifdef DET_HAS_GPU_INSTRUCTIONS
  const int lane = threadIdx.x % gpu::kWarp;
  DET_UNROLL
  for (int turn = 0; turn < kSize; ++turn) {
    const int at = turn * gpu::kWarp + lane;
    float value = 0;
    DET_UNROLL
    for (int field = 0; field < kSize; ++field) {
      const float other = __shfl_sync(0xffffffff, record[field], at / kSize);
      if (field == at % kSize) value = other;
    }
    to[at - lane * kSize] = value;
  }
#endif
}

template <class T>
T* workspace(const Call& call, int64_t count) {
  return reinterpret_cast<T*>(call.device->workspace(count * sizeof(T)));
}

}  // namespace det
