// CUDA's streams, events and graphs, as objects that free themselves.
#pragma once

#include <memory>
#include <type_traits>

#include "cuda/status.h"

namespace det::gpu {

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, cudaError_t (*)(Handle)>;

/// The stream does not wait for the default stream, which other libraries in the process may use.
inline Owned<cudaStream_t> createStream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return {stream, cudaStreamDestroy};
}

inline Owned<cudaEvent_t> createEvent(unsigned flags = cudaEventDisableTiming) {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, flags));
  return {event, cudaEventDestroy};
}

}  // namespace det::gpu
