// The GPU as kernels see it: a stream, a workspace and what the card offers.
#pragma once

#include <algorithm>
#include <cstdint>

#include "cuda/block.h"
#include "cuda/status.h"

namespace det {
namespace gpu {

/// CUDA keeps this much of a multiprocessor's shared memory for each block.
constexpr int kReservedSharedBytes = 1024;

/// The architecture for which the card's kernels were compiled, such as 90. DET_CUDA_PATH=ampere makes it 80,
/// which leaves out all that needs a newer card.
int findArchitecture();

}  // namespace gpu

/// Nothing may be allocated while a graph is being captured. So each kernel is called twice: in a rehearsal,
/// which checks the operands and measures the workspace but launches nothing, and then in earnest.
class Device {
 public:
  explicit Device(cudaStream_t stream) : stream(stream) {}

  const cudaStream_t stream;
  const int multiprocessors = attribute(cudaDevAttrMultiProcessorCount);
  /// Of one multiprocessor.
  const int sharedBytes = attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor);
  const int architecture = gpu::findArchitecture();
  bool rehearsing = false;
  /// Whether kernels may start before those that they depend on have ended.
  bool startsEarly = false;
  /// Calls that may run at the same time have their own parts of the workspace. The present call's starts
  /// here.
  size_t workspaceOffset = 0;

  /// Only sm_90 has wgmma.
  bool hasWarpgroups() const { return architecture == 90; }

  /// Memory with arbitrary contents, aligned to 256 bytes. Within a kernel, every call gives the same
  /// address.
  std::byte* workspace(size_t bytes) {
    if (rehearsing) wanted_ = std::max(wanted_, bytes);
    return workspace_.data() + workspaceOffset;
  }

  /// Calls `kernel` as a rehearsal, and gives the bytes of workspace that it asked for.
  template <class Kernel>
  size_t rehearse(const Kernel& kernel) {
    wanted_ = 0;
    rehearsing = true;
    try {
      kernel();
    } catch (...) {
      rehearsing = false;
      throw;
    }
    rehearsing = false;
    return wanted_;
  }

  std::byte* reserveWorkspace(size_t bytes) {
    if (bytes > workspace_.size()) ++generation_;
    return workspace_.reserve(bytes);
  }

  /// Changes when the workspace moves, which leaves earlier graphs pointing at freed memory.
  int64_t generation() const { return generation_; }

 private:
  static int attribute(cudaDeviceAttr name) {
    int card = 0, value = 0;
    gpu::check(cudaGetDevice(&card));
    gpu::check(cudaDeviceGetAttribute(&value, name, card));
    return value;
  }

  gpu::Block workspace_{gpu::Memory::device};
  size_t wanted_ = 0;
  int64_t generation_ = 0;
};

}  // namespace det
