#include "runtime/storage.h"

#include <algorithm>

namespace det {

std::byte* Storage::onHost() {
  if (current_ == Current::gpu) {
    check(loadedPlugin().table.download(session_.get(), {host_.data(), gpu_.get(), size()}));
    current_ = Current::both;
  }
  return host_.data();
}

std::byte* Storage::onGpu(const GpuSession& session) {
  if (!gpu_) {
    gpu_ = allocateOnGpu(size());
    session_ = session;
  }
  if (current_ == Current::zeros || current_ == Current::host) {
    std::byte* values = current_ == Current::host ? host_.data() : nullptr;
    check(loadedPlugin().table.upload(session_.get(), {values, gpu_.get(), size()}));
    current_ = Current::both;
  }
  return gpu_.get();
}

void Storage::write(std::span<const std::byte> values) {
  std::ranges::copy(values, host_.data());
  changedOnHost();
}

}  // namespace det
