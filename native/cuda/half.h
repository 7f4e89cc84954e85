// Conversions between floats and pairs of 16-bit floats. The first of a pair is the word's low half.
#pragma once

#include "kernels/lanes.h"
#include "runtime/call.h"

namespace det::gpu {

// nvcc also compiles these for the host, where they never run. The branches without nvcc are the emulation's.

/// Rounds to the nearest, and ties to even.
DET_INLINE uint32_t packPair([[maybe_unused]] DType dtype, [[maybe_unused]] float first,
                             [[maybe_unused]] float second) {
  uint32_t pair = 0;
#if defined(__CUDA_ARCH__)
  if (dtype == DType::f16) {
    asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(second), "f"(first));
  } else {
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(second), "f"(first));
  }
#elif !defined(__CUDACC__)
  const auto round = [&](float value) -> uint32_t {
    if (dtype == DType::f16) return bitCast<uint16_t>(_Float16(value));
    const uint32_t bits = bitCast<uint32_t>(value);
    return value != value ? 0x7fffu : (bits + 0x7fffu + (bits >> 16 & 1)) >> 16;
  };
  pair = round(first) | round(second) << 16;
#endif
  return pair;
}

DET_INLINE void unpackPair(DType dtype, uint32_t pair, float& first, float& second) {
  if (dtype != DType::f16) {
    first = bitCast<float>(pair << 16), second = bitCast<float>(pair & 0xffff0000u);
    return;
  }
#if defined(__CUDA_ARCH__)
  asm("{.reg .f16 low, high; mov.b32 {low, high}, %2; cvt.f32.f16 %0, low; cvt.f32.f16 %1, high;}"
      : "=f"(first), "=f"(second)
      : "r"(pair));
#elif !defined(__CUDACC__)
  first = bitCast<_Float16>(uint16_t(pair)), second = bitCast<_Float16>(uint16_t(pair >> 16));
#endif
}

/// Words that one instruction moves together.
template <int kWords>
struct alignas(4 * kWords) Packet {
  uint32_t words[kWords];
};

}  // namespace det::gpu
