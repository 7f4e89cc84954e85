// What a filter with several taps reads for a run of the output's pixels.
//
// The input is split into stride × stride phases, each as wide as the output. A tap then reads one phase at a
// fixed distance from the output's pixel, so a vector of pixels may run across the end of a row. There, the
// lanes whose tap would come round from the other side are masked.
#pragma once

#include "cpu/planar/source.h"

namespace det::planar {

constexpr int kMaxTaps = 5, kMaxStride = 2;

/// Where a tap lies along one axis.
struct Reach {
  int phase, distance;

  static constexpr Reach of(int tap, int stride, int padding) {
    const int place = tap - padding + kMaxTaps * stride;
    return {place % stride, place / stride - kMaxTaps};
  }
};

struct Tap {
  /// From the output's pixel to the one that the tap reads.
  int64_t offset;
  /// Which of a vector's masks it has.
  int column;
};

struct Window {
  int taps, stride, padding;
  int32_t width;

  static bool suits(const convolution::Layer& layer) {
    const auto& [geometry, input, output] = layer;
    const convolution::Window &y = geometry.y, &x = geometry.x;
    return y.taps == x.taps && y.stride == x.stride && y.padding == x.padding && y.dilation == 1 &&
           x.dilation == 1 && x.taps <= kMaxTaps && x.stride <= kMaxStride && x.padding < x.taps &&
           output.width == divideUp(input.width, x.stride) &&
           output.height == divideUp(input.height, x.stride) && input.pixels() <= 1 << 26 &&
           input.width <= 1 << 16;
  }

  explicit Window(const convolution::Layer& layer)
      : taps(int(layer.geometry.x.taps)),
        stride(int(layer.geometry.x.stride)),
        padding(int(layer.geometry.x.padding)),
        width(int32_t(layer.output.width)) {}

  Reach reach(int tap) const { return Reach::of(tap, stride, padding); }
  int phases() const { return stride * stride; }
  Phase phase(int index) const { return {stride, index / stride, index % stride, width}; }

  /// The vectors of each phase before and after those of the output.
  int64_t before() const { return divideUp(-reach(0).distance * (width + 1), kLanes); }
  int64_t after() const { return divideUp(reach(taps - 1).distance * (width + 1), kLanes); }

  /// The different distances along a row.
  int columns() const { return reach(taps - 1).distance - reach(0).distance + 1; }

  /// Lists the taps in `room`, for phases that lie `phaseStride` apart.
  std::span<const Tap> findTaps(int64_t phaseStride, Tap (&room)[kMaxTaps * kMaxTaps]) const {
    for (int tap = 0; tap < taps * taps; ++tap) {
      const Reach y = reach(tap / taps), x = reach(tap % taps);
      room[tap] = {(y.phase * stride + x.phase) * phaseStride + y.distance * width + x.distance,
                   x.distance - reach(0).distance};
    }
    return {room, size_t(taps * taps)};
  }

  /// Writes [vector][column]: the lanes for which that distance stays within the row.
  void findMasks(Range vectors, LaneSet* masks) const {
    const int first = reach(0).distance, count = columns();
    for (int64_t vector = vectors.begin; vector < vectors.end; ++vector) {
      const Ints x = Places(vector, width).x + first;
      for (int column = 0; column < count; ++column)
        *masks++ = toLaneSet(Words(x + column) < uint32_t(width));
    }
  }
};

/// Floats or words of vectors of pixels, with any strides between channels and between vectors.
template <class Float>
struct Planes {
  Float* data;
  int64_t planeStride, vectorStride;
};

}  // namespace det::planar
