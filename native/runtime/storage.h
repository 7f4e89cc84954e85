// Memory that outlives a run, and follows its programs between the host and the GPU.
#pragma once

#include <set>

#include "runtime/buffer.h"
#include "runtime/plugin.h"

namespace det {

/// It starts as zeros. Values are copied only when they are wanted on the side where they are out of date, so
/// weights stay on the GPU while it trains. One thread at a time may use it.
class Storage {
 public:
  explicit Storage(size_t bytes) : host_(bytes) {}

  size_t size() const { return host_.size(); }

  /// The current values. Neither this address nor the GPU's ever changes.
  std::byte* onHost();
  /// The values there are current only after `upload`.
  std::byte* addressOnGpu(const GpuSession& session);
  /// Updates those of `storages` that are out of date on the GPU, with one wait for all. Each must have its
  /// address.
  static void upload(const std::set<Storage*>& storages, const GpuSession& session);

  /// Each marks the other side as out of date.
  void changedOnHost() { current_ = Current::host; }
  void changedOnGpu() { current_ = Current::gpu; }

  /// Replaces all values.
  void write(std::span<const std::byte> values);

 private:
  enum class Current { zeros, host, gpu, both };

  bool isStaleOnGpu() const { return current_ == Current::zeros || current_ == Current::host; }

  Buffer host_;
  GpuSession session_;
  GpuMemory gpu_;
  Current current_ = Current::zeros;
};

}  // namespace det
