// The GPU as kernels see it: a stream and a workspace.
#pragma once

#include <algorithm>
#include <cstdint>

#include "cuda/block.h"
#include "cuda/status.h"

namespace det {

/// Nothing may be allocated while a graph is being captured. So each kernel is called twice: in a rehearsal,
/// which checks the operands and measures the workspace but launches nothing, and then in earnest.
class Device {
 public:
  Device(cudaStream_t stream, int multiprocessors) : stream(stream), multiprocessors(multiprocessors) {}

  const cudaStream_t stream;
  const int multiprocessors;
  bool rehearsing = false;

  /// Memory with arbitrary contents, aligned to 256 bytes. Every call gives the same address.
  std::byte* workspace(size_t bytes) {
    if (rehearsing) wanted_ = std::max(wanted_, bytes);
    return workspace_.data();
  }

  /// Calls `kernels` as a rehearsal, and then grows the workspace to what they asked for.
  template <class Kernels>
  void rehearse(const Kernels& kernels) {
    wanted_ = 1;
    rehearsing = true;
    try {
      kernels();
    } catch (...) {
      rehearsing = false;
      throw;
    }
    rehearsing = false;
    if (wanted_ > workspace_.size()) ++generation_;
    workspace_.reserve(wanted_);
  }

  /// Changes when the workspace moves, which leaves earlier graphs pointing at freed memory.
  int64_t generation() const { return generation_; }

 private:
  gpu::Block workspace_{gpu::Memory::device};
  size_t wanted_ = 0;
  int64_t generation_ = 0;
};

}  // namespace det
