// The emulated card: what it reports, its memory and its limits on launches.
#include "cuda/emulation/card.h"

#include <cuda_runtime.h>
#include <unistd.h>

#include <cstdlib>
#include <map>
#include <string_view>

#include "cuda/emulation/observer.h"
#include "cuda/emulation/spoil.h"
#include "cuda/emulation/streams.h"

using namespace det::emulation;

namespace {

/// A process uses one of them.
constexpr int kCards = 3;
constexpr size_t kTotalBytes = size_t(1) << 30;
/// So few that small shapes reach the large tiles, and threads of the grid-stride launcher loop.
constexpr int kMultiprocessors = 2;
constexpr int kDefaultSharedBytes = 48 << 10, kReservedSharedBytes = 1 << 10;

using Blocks = std::map<const std::byte*, size_t>;
Blocks deviceBlocks, pinnedBlocks;
size_t usedBytes;
std::map<const void*, int> allowedSharedBytes;

/// DET_EMULATED_GPU may be no-driver, old-driver, no-card, old-card or full-card. With `node`, it is a fault
/// to free memory on the main thread, since that waits for the GPU.
bool pretends(std::string_view trouble) {
  const char* setting = std::getenv("DET_EMULATED_GPU");
  return setting && setting == trouble;
}

/// The card is a Hopper, or with DET_CUDA_PATH set an sm_86, which has the least shared memory of the
/// supported ones.
bool isHopper() { return !std::getenv("DET_CUDA_PATH"); }
int multiprocessorSharedBytes() { return (isHopper() ? 228 : 100) << 10; }

bool holds(const Blocks& blocks, const void* start, size_t bytes) {
  const auto* first = static_cast<const std::byte*>(start);
  auto block = blocks.upper_bound(first);
  return block != blocks.begin() && (--block, first + bytes <= block->first + block->second);
}

/// Blocks have exact sizes, so that the address sanitizer sees every step outside them, and start as NaN.
cudaError_t allocate(Blocks& blocks, void** block, size_t bytes) {
  const auto lock = enterRuntime();
  forbidCapture();
  if (pretends("full-card") || usedBytes + bytes > kTotalBytes || posix_memalign(block, 256, bytes) != 0)
    return cudaErrorMemoryAllocation;
  std::memset(*block, 0xff, bytes);
  blocks[static_cast<std::byte*>(*block)] = bytes;
  usedBytes += bytes;
  return cudaSuccess;
}

cudaError_t release(Blocks& blocks, void* block) {
  if (pretends("node") && gettid() == getpid()) fault("memory was freed on JavaScript's thread");
  const auto lock = enterRuntime();
  forbidCapture();
  const auto entry = blocks.extract(static_cast<std::byte*>(block));
  if (!entry) fault("a block was freed twice, or as the wrong kind");
  usedBytes -= entry.mapped();
  std::free(block);
  return cudaSuccess;
}

}  // namespace

const char* cudaGetErrorString(cudaError_t status) {
  constexpr const char* kTexts[] = {
      "no error",        "invalid argument", "out of memory",          "no device",
      "no kernel image", "not ready",        "unsupported PTX version"};
  return kTexts[status];
}

cudaError_t cudaDriverGetVersion(int* version) {
  *version = pretends("no-driver") ? 0 : pretends("old-driver") ? 12040 : CUDART_VERSION;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int* count) {
  *count = pretends("no-card") ? 0 : kCards;
  return *count ? cudaSuccess : cudaErrorNoDevice;
}

// With these two, a link named libcuda.so.1 makes the emulation its own driver.
extern "C" __attribute__((visibility("default"))) int cuInit(unsigned) { return 0; }
extern "C" __attribute__((visibility("default"))) int cuDeviceGetCount(int* count) {
  return cudaGetDeviceCount(count);
}

cudaError_t cudaSetDevice(int device) {
  if (device < 0 || device >= kCards) return cudaErrorInvalidValue;
  currentCard = device;
  return cudaSuccess;
}

cudaError_t cudaGetDevice(int* device) {
  *device = currentCard;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int) {
  *properties = pretends("old-card") ? cudaDeviceProp{"An emulated Turing", 7, 5}
                                     : cudaDeviceProp{"CUDA emulation", 8, 6};
  // A card with a fault is another card, for which no verdict is cached.
  const size_t serial = std::hash<std::string_view>()(spoiltKernel());
  std::memcpy(properties->uuid.bytes, &serial, sizeof serial);
  return cudaSuccess;
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, void (*)()) {
  attributes->ptxVersion = isHopper() ? 90 : 80;
  return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int) {
  *value = attribute == cudaDevAttrMultiProcessorCount ? kMultiprocessors : multiprocessorSharedBytes();
  return cudaSuccess;
}

cudaError_t cudaMalloc(void** block, size_t bytes) { return allocate(deviceBlocks, block, bytes); }
cudaError_t cudaMallocHost(void** block, size_t bytes) { return allocate(pinnedBlocks, block, bytes); }
cudaError_t cudaFree(void* block) { return release(deviceBlocks, block); }
cudaError_t cudaFreeHost(void* block) { return release(pinnedBlocks, block); }

/// The block is spoilt again when the stream reaches the allocation, which shows a use that did not wait.
cudaError_t cudaMallocAsync(void** block, size_t bytes, cudaStream_t stream) {
  const cudaError_t status = cudaMalloc(block, bytes);
  return status == cudaSuccess ? cudaMemsetAsync(*block, 0xff, bytes, stream) : status;
}

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  const auto lock = enterRuntime();
  *free = kTotalBytes - usedBytes;
  *total = kTotalBytes;
  return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  const auto lock = enterRuntime();
  if (holds(deviceBlocks, to, bytes) != (kind != cudaMemcpyDeviceToHost) ||
      holds(deviceBlocks, from, bytes) != (kind != cudaMemcpyHostToDevice)) {
    return cudaErrorInvalidValue;
  }
  return enqueue(stream, [=] { std::memcpy(to, from, bytes); });
}

cudaError_t cudaMemsetAsync(void* to, int value, size_t bytes, cudaStream_t stream) {
  const auto lock = enterRuntime();
  if (!holds(deviceBlocks, to, bytes)) return cudaErrorInvalidValue;
  return enqueue(stream, [=] { std::memset(to, value, bytes); });
}

namespace det::emulation {

bool isGlobalMemory(const void* address) {
  return holds(deviceBlocks, address, 1) || holds(pinnedBlocks, address, 1);
}

cudaError_t allowSharedBytes(const void* kernel, int bytes) {
  const auto lock = enterRuntime();
  if (bytes > multiprocessorSharedBytes() - kReservedSharedBytes) return cudaErrorInvalidValue;
  allowedSharedBytes[kernel] = bytes;
  return cudaSuccess;
}

cudaError_t enqueueKernel(const cudaLaunchConfig_t& config, const void* kernel,
                          std::function<void()> thread) {
  const auto lock = enterRuntime();
  const size_t allowed = allowedSharedBytes.try_emplace(kernel, kDefaultSharedBytes).first->second;
  if (config.gridDim.x == 0 || config.dynamicSmemBytes > allowed) return cudaErrorInvalidValue;
  return enqueue(config.stream, [config, kernel, thread = std::move(thread)] {
    runGrid(config.gridDim.x, config.blockDim.x, config.dynamicSmemBytes, thread);
    if (observer) observer->endLaunch(kernel, config.gridDim.x, config.blockDim.x);
  });
}

}  // namespace det::emulation
