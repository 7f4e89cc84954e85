// The PTX instructions that the kernels use. emulation/cuda/instructions.h stands in for this file in tests.
//
// In the layouts below, a lane's `group` is lane / 4 and its `member` is lane % 4. A word is 32 bits: one
// TF32 value, or two 16-bit values with the earlier one in the low half.
#pragma once

#include <cstdint>

namespace det::gpu {

/// Every kernel calls this before it touches global memory. From sm_90 on, a kernel may start while those
/// that it depends on still run. This waits for their results, and then lets the kernels that follow start
/// too.
__device__ __forceinline__ void awaitEarlierKernels() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

/// The block's dynamic shared memory.
template <class T>
__device__ __forceinline__ T* sharedMemory() {
  extern __shared__ __align__(1024) unsigned char dynamicShared[];
  return reinterpret_cast<T*>(dynamicShared);
}

__device__ __forceinline__ uint32_t sharedAddress(const void* pointer) {
  return uint32_t(__cvta_generic_to_shared(pointer));
}

/// Starts to copy 16 aligned bytes from global to shared memory. Unless `real`, it writes zeros and reads
/// nothing.
__device__ __forceinline__ void copyAsync(void* to, const void* from, bool real) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(sharedAddress(to)),
               "l"(__cvta_generic_to_global(from)), "r"(real ? 16 : 0)
               : "memory");
}

/// Starts to copy 4, 8 or 16 aligned bytes by way of the first-level cache.
template <int kBytes>
__device__ __forceinline__ void copyCachedAsync(void* to, const void* from) {
  asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(sharedAddress(to)),
               "l"(__cvta_generic_to_global(from)), "n"(kBytes)
               : "memory");
}

/// Makes a group of the copies that this thread has started since the last group. It may be empty.
__device__ __forceinline__ void commitCopies() { asm volatile("cp.async.commit_group;" ::: "memory"); }

/// Waits for all but this thread's latest `kPending` groups. Other threads see the data after a barrier.
template <int kPending>
__device__ __forceinline__ void awaitCopies() {
  asm volatile("cp.async.wait_group %0;" ::"n"(kPending) : "memory");
}

/// A warp loads four matrices of 8 rows × 16 bytes. Lane 8m + r names row r of matrix m. Each lane receives
/// word `member` of row `group` of each matrix.
__device__ __forceinline__ void loadMatrices(uint32_t (&words)[4], const void* row) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
               : "r"(sharedAddress(row))
               : "memory");
}

/// Like `loadMatrices`, after transposing each as 8 × 8 values of 16 bits.
__device__ __forceinline__ void loadTransposedMatrices(uint32_t (&words)[4], const void* row) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
               : "r"(sharedAddress(row))
               : "memory");
}

/// A warp adds A Bᵀ to 16 × 8 sums, where A has 16 rows and B has 8, each of 8 words.
///   a:    word `member` of rows `group` and `group` + 8, then word `member` + 4 of the same rows
///   b:    words `member` and `member` + 4 of row `group`
///   sums: columns 2 `member` and 2 `member` + 1 of row `group`, then of row `group` + 8
__device__ __forceinline__ void multiplyBfloat16(float (&sums)[4], const uint32_t (&a)[4], uint32_t b0,
                                                 uint32_t b1) {
  asm volatile(
      "mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 "
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
}

/// The same layout, in float16.
__device__ __forceinline__ void multiplyFloat16(float (&sums)[4], const uint32_t (&a)[4], uint32_t b0,
                                                uint32_t b1) {
  asm volatile(
      "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
}

/// The same layout, in TF32.
__device__ __forceinline__ void multiplyTf32(float (&sums)[4], const uint32_t (&a)[4], uint32_t b0,
                                             uint32_t b1) {
  asm volatile(
      "mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 "
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
}

/// Rounds a float's bits to the nearest TF32 value. The tensor cores alone would truncate them.
__device__ __forceinline__ uint32_t roundToTf32(uint32_t bits) {
  uint32_t rounded;
  asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(rounded) : "f"(__uint_as_float(bits)));
  return rounded;
}

}  // namespace det::gpu
