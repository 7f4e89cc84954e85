// The packed form of an 8-bit filter.
//
// A patch is cut into runs of neighbouring bytes: one for each row of taps, or with dilation one for each
// tap. A run is padded with zero weights to whole words. The packed filter holds:
//
//   panels    [panel][run][word][the panel's filters][kWordBytes], as int8
//   offsets   [filters], as int32: minus the sum of a patch of zeros
//   scales    [filters]: the value of one step of a sum
//   biases    [filters]
#pragma once

#include "cpu/quantized/bytes.h"
#include "kernels/convolution.h"

namespace det::quantized {

using convolution::Geometry;

/// A packed filter and an 8-bit output have a multiple of this many channels, on every path.
constexpr int64_t kChannelUnit = 16;
constexpr int64_t kPanel = Dots::kVectors * kLanes;

/// No weight, and no sum of an even weight of a run and the next, is larger. So two products fit 16 bits.
constexpr float kLargestWeight = 127;
/// So that no sum overflows.
constexpr int64_t kMaxDepth = 1 << 16;

/// How a map's bytes stand for floats: value = (byte − zero) × step, with one of each for every channel.
struct Grid {
  const float *steps = nullptr, *zeros = nullptr;

  /// From an input [2, channels].
  static Grid of(const Call& call, size_t index, int64_t channels) {
    const float* data = call.input<float>(index, {2, channels}).data;
    return {data, data + channels};
  }
};

DET_INLINE uint8_t zeroByte(float zero) { return zero > 0 ? uint8_t(minimum(zero, 255.f)) : 0; }

struct FilterLayout {
  int64_t runs, runLength, runWords, filters;

  explicit FilterLayout(const Geometry& geometry)
      : runs(geometry.x.dilation == 1 ? geometry.y.taps : geometry.taps()),
        runLength(geometry.filterSize() / runs),
        runWords(divideUp(runLength, kWordBytes)),
        filters(roundUp(geometry.filters, kChannelUnit)) {
    require(geometry.groups == 1 && geometry.filterSize() <= kMaxDepth,
            "the geometry does not suit 8-bit products");
  }

  int64_t words() const { return runs * runWords; }
  /// These places count words.
  int64_t panel(int64_t firstFilter) const { return firstFilter * words(); }
  int64_t offsets() const { return panel(filters); }
  int64_t scales() const { return offsets() + filters; }
  int64_t biases() const { return scales() + filters; }
  int64_t bytes() const { return (biases() + filters) * kWordBytes; }

  int64_t panelWidth(int64_t firstFilter) const { return minimum(kPanel, filters - firstFilter); }
};

}  // namespace det::quantized
