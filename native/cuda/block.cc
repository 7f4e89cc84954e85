#include "cuda/block.h"

#include <algorithm>
#include <utility>

#include "cuda/status.h"

namespace det::gpu {
namespace {

std::string mebibytes(size_t bytes) { return std::to_string((bytes + (1 << 20) - 1) >> 20) + " MiB"; }

std::string describeShortage(Memory memory, size_t bytes) {
  if (memory == Memory::pinned) return "out of pinned memory: " + mebibytes(bytes) + " are needed";
  size_t free = 0, total = 0;
  check(cudaMemGetInfo(&free, &total));
  return "out of GPU memory: " + mebibytes(bytes) + " are needed, but " + mebibytes(free) + " of " +
         mebibytes(total) + " are free";
}

}  // namespace

std::unique_lock<std::mutex> excludeCaptures() {
  static std::mutex mutex;
  return std::unique_lock(mutex);
}

std::byte* allocate(Memory memory, size_t bytes) {
  const auto lock = excludeCaptures();
  void* block = nullptr;
  bytes = std::max<size_t>(bytes, 1);
  const cudaError_t status =
      memory == Memory::device ? cudaMalloc(&block, bytes) : cudaMallocHost(&block, bytes);
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    throw std::runtime_error(describeShortage(memory, bytes) + ". Use a smaller batch or image size.");
  }
  check(status);
  return static_cast<std::byte*>(block);
}

void release(Memory memory, void* block) {
  if (!block) return;
  const auto lock = excludeCaptures();
  // These fail only when the GPU is lost or the process is ending, and then the memory goes too.
  cudaDeviceSynchronize();
  memory == Memory::device ? cudaFree(block) : cudaFreeHost(block);
}

std::byte* Block::reserve(size_t bytes) {
  if (bytes <= size_) return data_;
  size_ = 0;
  release(memory_, std::exchange(data_, nullptr));
  data_ = allocate(memory_, bytes);
  size_ = bytes;
  return data_;
}

}  // namespace det::gpu
