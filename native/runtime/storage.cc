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

std::byte* Storage::addressOnGpu(const GpuSession& session) {
  if (!gpu_) {
    gpu_ = allocateOnGpu(size());
    session_ = session;
  }
  return gpu_.get();
}

void Storage::upload(const std::set<Storage*>& storages, const GpuSession& session) {
  std::vector<DetCopy> copies;
  for (const Storage* storage : storages) {
    if (!storage->isStaleOnGpu()) continue;
    std::byte* values = storage->current_ == Current::host ? storage->host_.data() : nullptr;
    copies.push_back({values, storage->gpu_.get(), storage->size()});
  }
  if (copies.empty()) return;
  check(loadedPlugin().table.upload(session.get(), copies.data(), copies.size()));
  for (Storage* storage : storages) {
    if (storage->isStaleOnGpu()) storage->current_ = Current::both;
  }
}

void Storage::write(std::span<const std::byte> values) {
  std::ranges::copy(values, host_.data());
  changedOnHost();
}

}  // namespace det
