// Stands in for native/cuda/warpgroup.h, which documents these functions.
#pragma once

#include "cuda/instructions.h"
#include "runtime/call.h"

namespace det::gpu {

constexpr bool kCompilesWarpgroups = true;

struct AsyncProduct {
  float* sums;
  int columns;
  uint64_t a, b;
  DType dtype;
  bool isTransposed;
};

inline void showCopiesToProducts() {}
inline void beginProducts() {}
void issueProduct(const AsyncProduct& product);
void commitProducts();
void awaitProducts(int pending);

template <int kPending, int kBlocks>
void awaitProducts(float (&)[kBlocks][4]) {
  awaitProducts(kPending);
}

template <DType kType, bool kTransposed, int kBlocks>
void multiplyAsync(float (&sums)[kBlocks][4], uint64_t a, uint64_t b) {
  issueProduct({sums[0], 8 * kBlocks, a, b, kType, kTransposed});
}

}  // namespace det::gpu
