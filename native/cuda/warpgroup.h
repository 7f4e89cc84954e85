// Hopper's asynchronous matrix products (wgmma), which four consecutive warps issue together. Only code for
// sm_90a may call these. emulation/cuda/warpgroup.h stands in for this file in tests.
#pragma once

#include "cuda/instructions.h"
#include "runtime/call.h"

namespace det::gpu {

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
constexpr bool kCompilesWarpgroups = true;
#else
constexpr bool kCompilesWarpgroups = false;
#endif

/// A thread calls this after its copies have arrived and before the barrier, so that products may read them.
__device__ __forceinline__ void showCopiesToProducts() {
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

/// Products are issued between these two, and make one group.
__device__ __forceinline__ void beginProducts() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
__device__ __forceinline__ void commitProducts() {
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

/// Waits for all but the latest `kPending` groups, and keeps the compiler from reading their sums any
/// earlier.
template <int kPending, int kBlocks>
__device__ __forceinline__ void awaitProducts(float (&sums)[kBlocks][4]) {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(kPending) : "memory");
#pragma unroll
  for (int at = 0; at < 4 * kBlocks; ++at) asm volatile("" : "+f"(sums[at / 4][at % 4])::"memory");
}

// clang-format off
#define DET_SUMS_4(i) "+f"(sums[i][0]), "+f"(sums[i][1]), "+f"(sums[i][2]), "+f"(sums[i][3])
#define DET_SUMS_16(i) DET_SUMS_4(i), DET_SUMS_4(i + 1), DET_SUMS_4(i + 2), DET_SUMS_4(i + 3)
#define DET_SUMS_32(i) DET_SUMS_16(i), DET_SUMS_16(i + 4)
#define DET_SUMS_64(i) DET_SUMS_32(i), DET_SUMS_32(i + 8)
#define DET_SUMS_128(i) DET_SUMS_64(i), DET_SUMS_64(i + 16)
#define DET_TEN(t) "%" #t "0,%" #t "1,%" #t "2,%" #t "3,%" #t "4,%" #t "5,%" #t "6,%" #t "7,%" #t "8,%" #t "9,"
#define DET_30 DET_TEN() DET_TEN(1) DET_TEN(2)
#define DET_60 DET_30 DET_TEN(3) DET_TEN(4) DET_TEN(5)
#define DET_120 DET_60 DET_TEN(6) DET_TEN(7) DET_TEN(8) DET_TEN(9) DET_TEN(10) DET_TEN(11)
#define DET_OPERANDS_32 "{" DET_30 "%30,%31}, %32, %33, 1, 1, 1, %34, %34;"
#define DET_OPERANDS_64 "{" DET_60 "%60,%61,%62,%63}, %64, %65, 1, 1, 1, %66, %66;"
#define DET_OPERANDS_128 "{" DET_120 "%120,%121,%122,%123,%124,%125,%126,%127}, %128, %129, 1, 1, 1, %130, %130;"
#define DET_PRODUCT(type, columns, count)                                                              \
  if constexpr (kType == DType::type && 8 * kBlocks == columns) {                                      \
    asm volatile("wgmma.mma_async.sync.aligned.m64n" #columns "k16.f32." #type "." #type " "           \
                 DET_OPERANDS_##count : DET_SUMS_##count(0) : "l"(a), "l"(b), "n"(int(kTransposed)));  \
  }
// clang-format on

/// Starts to add A Bᵀ to 64 rows of sums. `a` and `b` are descriptors of matrices in shared memory, each 16
/// values deep. A warp has 16 of the rows, as `multiplyBfloat16` lays out each block of 8 columns. A row of
/// an operand's memory is one line's depth, or with `kTransposed` many lines at one depth.
template <DType kType, bool kTransposed, int kBlocks>
__device__ __forceinline__ void multiplyAsync(float (&sums)[kBlocks][4], uint64_t a, uint64_t b) {
  static_assert(isHalf(kType) && (kBlocks == 8 || kBlocks == 16 || kBlocks == 32));
  DET_PRODUCT(bf16, 64, 32)
  DET_PRODUCT(bf16, 128, 64)
  DET_PRODUCT(bf16, 256, 128)
  DET_PRODUCT(f16, 64, 32)
  DET_PRODUCT(f16, 128, 64)
  DET_PRODUCT(f16, 256, 128)
}

}  // namespace det::gpu
