// Launches a CUDA kernel.
#pragma once

#include "cuda/device.h"
#include "cuda/instructions.h"
#include "kernels/lanes.h"
#include "runtime/call.h"

namespace det::gpu {

constexpr int kWarp = 32;
/// A block gets more shared memory than this only if its kernel asks for it.
constexpr size_t kDefaultSharedBytes = 48 << 10;

struct Grid {
  int64_t blocks;
  int threads;
  size_t sharedBytes = 0;
};

/// The kernel must call `awaitEarlierKernels`, and have no static shared memory.
template <class... Parameters, class... Arguments>
void launchGrid(const Call& call, Grid grid, void (*kernel)(Parameters...), const Arguments&... arguments) {
  require(grid.blocks <= INT32_MAX, "the work is too large for the GPU");
  if (grid.blocks == 0) return;
  if (call.device->rehearsing) {
    if (grid.sharedBytes <= kDefaultSharedBytes) return;
    // The limit is the kernel's, whose other launches may need more than this one.
    return check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                      call.device->sharedBytes - kReservedSharedBytes));
  }
  cudaLaunchAttribute early{};
  early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  early.val.programmaticStreamSerializationAllowed = 1;
  cudaLaunchConfig_t config{};
  config.gridDim = dim3(unsigned(grid.blocks));
  config.blockDim = dim3(unsigned(grid.threads));
  config.dynamicSmemBytes = grid.sharedBytes;
  config.stream = call.device->stream;
  config.attrs = &early;
  config.numAttrs = call.device->startsEarly;
  check(cudaLaunchKernelEx(&config, kernel, arguments...));
}

}  // namespace det::gpu
