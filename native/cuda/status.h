// Turns CUDA's error codes into exceptions.
#pragma once

#include <cuda_runtime.h>

#include <stdexcept>
#include <string>

namespace det::gpu {

inline void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  // Otherwise the next library call that looks at the last error would fail too.
  cudaGetLastError();
  std::string message = std::string("CUDA failed: ") + cudaGetErrorString(status) + ".";
  if (status == cudaErrorNoKernelImageForDevice || status == cudaErrorUnsupportedPtxVersion) {
    message += " Build det with this card's architecture in DET_CUDA_ARCHITECTURES.";
  }
  if (status == cudaErrorMemoryAllocation) message += " Use a smaller batch or image size.";
  throw std::runtime_error(message);
}

}  // namespace det::gpu
