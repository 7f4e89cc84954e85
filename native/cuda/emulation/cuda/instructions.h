// Stands in for native/cuda/instructions.h, which documents these functions.
#pragma once

#include <cuda_runtime.h>

namespace det::gpu {

template <class T>
T* sharedMemory() {
  return reinterpret_cast<T*>(emulation::sharedMemory());
}

inline void awaitEarlierKernels() { emulation::noteWait(); }

/// Shared memory starts at 0 here.
inline uint32_t sharedAddress(const void* pointer) {
  return uint32_t(static_cast<const std::byte*>(pointer) - emulation::sharedMemory());
}

void copyAsync(void* to, const void* from, bool real, size_t bytes = 16);

template <int kBytes>
__forceinline__ void copyCachedAsync(void* to, const void* from) {
  copyAsync(to, from, true, kBytes);
}

void commitCopies();
void awaitCopies(int pending);

template <int kPending>
void awaitCopies() {
  awaitCopies(kPending);
}

void loadMatrices(uint32_t (&words)[4], const void* row);
void loadTransposedMatrices(uint32_t (&words)[4], const void* row);
void multiplyBfloat16(float (&sums)[4], const uint32_t (&a)[4], uint32_t b0, uint32_t b1);
void multiplyFloat16(float (&sums)[4], const uint32_t (&a)[4], uint32_t b0, uint32_t b1);
void multiplyTf32(float (&sums)[4], const uint32_t (&a)[4], uint32_t b0, uint32_t b1);

/// To the nearest, and ties away from zero.
inline uint32_t roundToTf32(uint32_t bits) {
  return (bits & 0x7fffffffu) > 0x7f800000u ? 0x7fffe000u : (bits + 0x1000u) & 0xffffe000u;
}

}  // namespace det::gpu
