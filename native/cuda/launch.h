// Runs kernel bodies on the GPU. cpu/launch.h offers the same functions, and documents them.
#pragma once

#include "cuda/grid.h"

namespace det {
namespace gpu {

constexpr int kStrideThreads = 128;
/// A few times what a multiprocessor holds at once, so that uneven work evens out.
constexpr int kStrideBlocksEach = 64;

/// As a grid constant, `body` is read where it lies. Otherwise each thread would copy it to index its arrays.
template <class Body>
__global__ void __launch_bounds__(kStrideThreads) stride(int64_t count, const __grid_constant__ Body body) {
  awaitEarlierKernels();
  const int64_t threads = int64_t(gridDim.x) * kStrideThreads;
  for (int64_t at = int64_t(blockIdx.x) * kStrideThreads + threadIdx.x; at < count; at += threads) body(at);
}

// In these two, the body must stay the last member: nvcc's stand-in for a lambda is longer on the host.
template <class Body>
struct RowBody {
  int64_t channels;
  Body body;

  __device__ void operator()(int64_t index) const {
    const int64_t row = index / channels, channel = index - row * channels;
    body(row, channel, channel + 1);
  }
};

template <class Body>
struct ScatterBody {
  int64_t items;
  Body body;

  __device__ void operator()(int64_t row, int64_t begin, int64_t end) const {
    body(row / items, row % items, begin, end);
  }
};

}  // namespace gpu

/// Neighbouring threads should touch neighbouring values, so a thread's tile is small.
constexpr int kTileGroups = 4;

/// One thread an index.
template <class Body>
void launch(const Call& call, int64_t count, int64_t, const Body& body) {
  using namespace gpu;
  const int64_t most = int64_t(call.device->multiprocessors) * kStrideBlocksEach;
  launchGrid(call, {minimum(divideUp(count, kStrideThreads), most), kStrideThreads}, stride<Body>, count,
             body);
}

/// One thread a channel.
template <class Body>
void launchRows(const Call& call, int64_t rows, int64_t channels, int64_t steps, const Body& body) {
  launch(call, rows * channels, steps, gpu::RowBody<Body>{channels, body});
}

/// One thread for each channel of each item, so the order of a sum varies from run to run.
template <class Body>
void launchScatter(const Call& call, int64_t targets, int64_t items, int64_t channels, const Body& body) {
  launchRows(call, targets * items, channels, 1, gpu::ScatterBody<Body>{items, body});
}

DET_INLINE void accumulate([[maybe_unused]] float* to, [[maybe_unused]] Floats lanes, int64_t) {
  // Bodies are compiled for the host too, though they never run there.
#if defined(__CUDA_ARCH__) || !defined(__CUDACC__)
  if (lanes != 0) atomicAdd(to, lanes);
#endif
}

template <class T>
T* workspace(const Call& call, int64_t count) {
  return reinterpret_cast<T*>(call.device->workspace(count * sizeof(T)));
}

}  // namespace det
