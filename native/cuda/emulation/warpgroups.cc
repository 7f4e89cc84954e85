// wgmma, with its descriptors as the PTX manual's "Shared Memory Matrix Layout" gives them for the 128-byte
// swizzle. A product reads its operands only when its warp waits for it, so that a stage which is filled too
// early shows.
#include <vector>

#include "cuda/half.h"
#include "cuda/warpgroup.h"

namespace det::gpu {
namespace {

using emulation::kWarpSize;

constexpr int kDepth = 16, kMostColumns = 256;

struct Queue {
  std::vector<std::pair<AsyncProduct, int64_t>> products;
  int64_t committed = 0;
};

Queue queues[emulation::kMaxThreads];

/// Reads the lines from `first` on into `values` [kDepth, kMostColumns].
void readMatrix(const AsyncProduct& product, uint64_t descriptor, int first, int lines,
                float (&values)[kDepth][kMostColumns]) {
  const auto field = [&](int bit) { return uint32_t(descriptor >> bit & 0x3fff) << 4; };
  const uint32_t start = field(0), leading = field(16), stride = field(32);
  if (descriptor >> 62 != 1) emulation::fault("only the 128-byte swizzle is emulated");
  for (int line = first; line < first + lines; ++line) {
    for (int k = 0; k < kDepth; ++k) {
      const uint32_t plain = product.isTransposed
                                 ? start + line / 64 * leading + line % 64 * 2 + k / 8 * stride + k % 8 * 128
                                 : start + line / 8 * stride + line % 8 * 128 + k * 2;
      const uint32_t address = plain ^ (plain >> 7 & 7) << 4;
      if (address >= emulation::sharedBytes()) emulation::fault("wgmma reads outside shared memory");
      float unused;
      unpackPair(product.dtype, *reinterpret_cast<const uint16_t*>(emulation::sharedMemory() + address),
                 values[k][line - first], unused);
    }
  }
}

struct Share {
  AsyncProduct product;
  unsigned warp;
};

void multiply(void* const (&lanes)[kWarpSize]) {
  static float a[kDepth][kMostColumns], b[kDepth][kMostColumns];
  const auto& [product, warp] = *static_cast<Share*>(lanes[0]);
  readMatrix(product, product.a, warp % 4 * 16, 16, a);
  readMatrix(product, product.b, 0, product.columns, b);
  for (int row = 0; row < 16; ++row) {
    float d[kMostColumns] = {};
    for (int k = 0; k < kDepth; ++k) {
      for (int column = 0; column < product.columns; ++column) d[column] += a[k][row] * b[k][column];
    }
    for (int column = 0; column < product.columns; ++column) {
      float* sums = static_cast<Share*>(lanes[row % 8 * 4 + column % 8 / 2])->product.sums;
      sums[column / 8 * 4 + row / 8 * 2 + column % 2] += d[column];
    }
  }
}

}  // namespace

void issueProduct(const AsyncProduct& product) {
  Queue& queue = queues[threadIdx.x];
  queue.products.emplace_back(product, queue.committed);
}

void commitProducts() { ++queues[threadIdx.x].committed; }

void awaitProducts(int pending) {
  Queue& queue = queues[threadIdx.x];
  auto next = queue.products.begin();
  for (; next != queue.products.end() && next->second < queue.committed - pending; ++next) {
    Share share{next->first, threadIdx.x / kWarpSize};
    emulation::meetWarp(multiply, &share);
  }
  queue.products.erase(queue.products.begin(), next);
}

}  // namespace det::gpu
