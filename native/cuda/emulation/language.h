// CUDA's keywords and device functions, on the host.
#pragma once

#include <cstdint>

#include "cuda/emulation/threads.h"

#define __global__
#define __device__
#define __grid_constant__
#define __forceinline__ inline __attribute__((always_inline))
#define __launch_bounds__(...)

using float4 = float __attribute__((vector_size(16)));
using dim3 = det::emulation::Index;
static const dim3 &threadIdx = det::emulation::position.thread, &blockIdx = det::emulation::position.block,
                  &gridDim = det::emulation::position.grid;

inline int __syncthreads_or(int vote) { return det::emulation::meetBlock(vote); }
inline void __syncthreads() { det::emulation::meetBlock(false); }

/// Gives the word that the lane `source` passed.
uint32_t __shfl_sync(unsigned lanes, uint32_t word, int source);
unsigned __ballot_sync(unsigned lanes, int vote);

template <class T>
T __shfl_sync(unsigned lanes, T value, int source) {
  return __builtin_bit_cast(T, __shfl_sync(lanes, __builtin_bit_cast(uint32_t, value), source));
}

template <class T>
T __shfl_xor_sync(unsigned lanes, T value, int distance) {
  return __shfl_sync(lanes, value, int(threadIdx.x) ^ distance);
}

inline int __reduce_min_sync(unsigned lanes, int value) {
  for (int distance = 1; distance < det::emulation::kWarpSize; distance *= 2) {
    const int other = __shfl_xor_sync(lanes, value, distance);
    if (other < value) value = other;
  }
  return value;
}

inline void __syncwarp() { __ballot_sync(0xffffffff, 0); }
inline int __popc(unsigned bits) { return __builtin_popcount(bits); }
inline int __popcll(unsigned long long bits) { return __builtin_popcountll(bits); }
inline int __ffsll(long long bits) { return __builtin_ffsll(bits); }
inline void __threadfence() {}
inline float __uint_as_float(uint32_t bits) { return __builtin_bit_cast(float, bits); }

// Threads take turns only at barriers and warp instructions, so plain updates are atomic.
template <class T>
T atomicAdd(T* to, T value) {
  const T old = *to;
  *to += value;
  return old;
}

template <class T>
T atomicOr(T* to, T value) {
  const T old = *to;
  *to |= value;
  return old;
}
