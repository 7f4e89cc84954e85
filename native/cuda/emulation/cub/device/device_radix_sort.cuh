// Stands in for the one function of CUB that det calls.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>

namespace cub {

struct DeviceRadixSort {
  static cudaError_t SortKeys(void* scratch, size_t& scratchBytes, const uint64_t* from, uint64_t* to,
                              int count, int firstBit, int endBit, cudaStream_t stream) {
    const size_t needed = count * sizeof(uint64_t);
    if (!scratch) {
      scratchBytes = needed;
      return cudaSuccess;
    }
    if (scratchBytes < needed || from == to) return cudaErrorInvalidValue;
    return det::emulation::enqueue(stream, [=] {
      const auto digits = [=](uint64_t key) { return key << (64 - endBit) >> (64 - endBit + firstBit); };
      uint64_t* keys = static_cast<uint64_t*>(scratch);
      std::copy_n(from, count, keys);
      std::ranges::stable_sort(keys, keys + count, {}, digits);
      std::copy_n(keys, count, to);
    });
  }
};

}  // namespace cub
