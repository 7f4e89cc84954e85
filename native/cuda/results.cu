// A copy over the bus has a fixed cost, which dwarfs that of a few boxes. The GPU can write to pinned memory
// itself, so one kernel delivers all small results.
#include "cuda/grid.h"
#include "cuda/results.h"

namespace det::gpu {
namespace {

constexpr int kThreads = 256;
constexpr int kCopiesOfLaunch = 32;
/// The copy engine is faster than one block above about this size.
constexpr size_t kMostKernelBytes = 32 << 10;

struct Copies {
  DetCopy list[kCopiesOfLaunch];
};

/// One block a copy.
__global__ void __launch_bounds__(kThreads) deliver(const __grid_constant__ Copies copies) {
  awaitEarlierKernels();
  const DetCopy copy = copies.list[blockIdx.x];
  for (size_t at = threadIdx.x; at < copy.bytes / sizeof(uint32_t); at += kThreads) {
    static_cast<uint32_t*>(copy.host)[at] = static_cast<const uint32_t*>(copy.device)[at];
  }
}

}  // namespace

void queueResults(Device& device, std::span<const DetCopy> copies) {
  const Call call{{}, {}, {}, &device};
  Copies small{};
  int count = 0;
  const auto flush = [&] {
    launchGrid(call, {count, kThreads}, deliver, small);
    count = 0;
  };
  for (const DetCopy& copy : copies) {
    if (copy.bytes > kMostKernelBytes || copy.bytes % sizeof(uint32_t) != 0) {
      check(cudaMemcpyAsync(copy.host, copy.device, copy.bytes, cudaMemcpyDeviceToHost, device.stream));
      continue;
    }
    small.list[count++] = copy;
    if (count == kCopiesOfLaunch) flush();
  }
  flush();
}

}  // namespace det::gpu
