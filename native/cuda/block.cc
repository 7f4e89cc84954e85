#include "cuda/block.h"

#include <algorithm>
#include <condition_variable>
#include <cstdlib>
#include <thread>
#include <utility>
#include <vector>

#include "cuda/handles.h"

namespace det::gpu {
namespace {

/// Blocks up to this size, such as weights, come from CUDA's pool, which asks the driver for many at a time.
/// Each is still an allocation of its exact size to a sanitizer.
constexpr size_t kMostPooledBytes = 16 << 20;

/// Destroys what has been retired, on a thread of its own.
class Reaper {
 public:
  /// Never freed, since executors may outlast the exit handlers.
  static Reaper& instance() {
    static Reaper& reaper = *new Reaper;
    return reaper;
  }

  void add(std::function<void()> destroy) {
    const std::lock_guard lock(mutex_);
    retired_.push_back(std::move(destroy));
    changed_.notify_one();
  }

  /// Needs the lock of `excludeCaptures`. CUDA fails here only if the GPU is lost, and its memory with it.
  void destroyAll() {
    // A session retires its blocks as it is destroyed.
    for (auto batch = take(); !batch.empty(); batch = take()) {
      cudaDeviceSynchronize();
      for (const auto& destroy : batch) destroy();
      // The pool hands its unused memory back to the driver at a synchronisation.
      cudaDeviceSynchronize();
    }
  }

 private:
  Reaper() {
    int card = 0;
    check(cudaGetDevice(&card));
    thread_ = std::thread([this, card] {
      cudaSetDevice(card);
      while (awaitRetired()) {
        const auto lock = excludeCaptures();
        destroyAll();
      }
    });
    // Exit handlers run in reverse, so the thread ends before CUDA shuts down.
    std::atexit([] { instance().stop(); });
  }

  std::vector<std::function<void()>> take() {
    const std::lock_guard lock(mutex_);
    return std::exchange(retired_, {});
  }

  /// False once the process is ending.
  bool awaitRetired() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return isStopping_ || !retired_.empty(); });
    return !isStopping_;
  }

  void stop() {
    std::unique_lock lock(mutex_);
    isStopping_ = true;
    lock.unlock();
    changed_.notify_one();
    thread_.join();
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<std::function<void()>> retired_;
  bool isStopping_ = false;
  std::thread thread_;
};

cudaError_t allocateOnDevice(void** block, size_t bytes) {
  // Nothing else uses this stream, so the wait for it is short, and then every stream may use the block.
  static const cudaStream_t stream = createStream().release();
  if (bytes <= kMostPooledBytes) {
    if (cudaMallocAsync(block, bytes, stream) == cudaSuccess) return cudaStreamSynchronize(stream);
    // Some virtual GPUs have no pool.
    cudaGetLastError();
  }
  return cudaMalloc(block, bytes);
}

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
  Reaper::instance().destroyAll();
  void* block = nullptr;
  bytes = std::max<size_t>(bytes, 1);
  const cudaError_t status =
      memory == Memory::device ? allocateOnDevice(&block, bytes) : cudaMallocHost(&block, bytes);
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    throw std::runtime_error(describeShortage(memory, bytes) + ". Use a smaller batch or image size.");
  }
  check(status);
  return static_cast<std::byte*>(block);
}

void release(Memory memory, void* block) {
  if (block) retire([=] { memory == Memory::device ? cudaFree(block) : cudaFreeHost(block); });
}

void retire(std::function<void()> destroy) { Reaper::instance().add(std::move(destroy)); }

std::byte* Block::reserve(size_t bytes) {
  if (bytes <= size_) return data_;
  size_ = 0;
  release(memory_, std::exchange(data_, nullptr));
  data_ = allocate(memory_, bytes);
  size_ = bytes;
  return data_;
}

}  // namespace det::gpu
