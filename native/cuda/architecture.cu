#include <cstdlib>
#include <string_view>

#include "cuda/device.h"
#include "runtime/call.h"

namespace det::gpu {
namespace {

/// The driver picks this kernel's code as it picks every other's.
__global__ void witness() {}

}  // namespace

int findArchitecture() {
  cudaFuncAttributes attributes;
  check(cudaFuncGetAttributes(&attributes, witness));
  const char* path = std::getenv("DET_CUDA_PATH");
  if (!path || !*path) return attributes.ptxVersion;
  require(std::string_view(path) == "ampere", "DET_CUDA_PATH may only be 'ampere'.");
  return 80;
}

}  // namespace det::gpu
