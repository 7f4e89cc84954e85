// The source of a pointwise layer that reads a concatenation of channels, which is never stored.
#pragma once

#include "cpu/convolution/copy.h"
#include "cpu/convolution/partition.h"

namespace det::convolution {

class JoinedMaps {
 public:
  static constexpr size_t kMostMaps = 16;

  int64_t channels() const { return count_ ? maps_[count_ - 1].channels.end : 0; }

  void add(const float* data, int64_t width) {
    require(count_ < kMostMaps, "too many maps are joined");
    const int64_t first = channels();
    maps_[count_++] = {data, {first, first + width}};
  }

  /// Copies some channels of a pixel, and may write zeros up to a vector beyond them.
  DET_INLINE void copy(int64_t pixel, Range channels, float* to) const {
    constexpr int64_t kPixelsAhead = 48;
    for (const auto& [data, own] : std::span(maps_, count_)) {
      const Range shared{maximum(own.begin, channels.begin), minimum(own.end, channels.end)};
      if (shared.size() <= 0) continue;
      const float* from = data + pixel * own.size() + (shared.begin - own.begin);
      for (int64_t at = 0; at < shared.size(); at += kLine) prefetchFar(from, kPixelsAhead * own.size() + at);
      copyVectors(from, shared.size(), to + (shared.begin - channels.begin));
    }
  }

 private:
  struct {
    const float* data;
    Range channels;
  } maps_[kMostMaps];
  size_t count_ = 0;
};

}  // namespace det::convolution
