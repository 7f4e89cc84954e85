// A depthwise convolution of planes of floats, with its bias and its activation, or their max pooling.
#pragma once

#include "cpu/planar/window.h"

namespace det::planar {

struct Depthwise {
  /// [channel][tap y][tap x] and [channel]. Without a filter, it takes the largest of a window and its zeros.
  const float *filter, *bias;
  Activation activation;

  static bool suits(const convolution::Window& window) {
    return (window.taps == 3 || window.taps == 5) && window.padding == window.taps / 2;
  }

  /// The planes of kFilters channels, each at the output's first pixel. Memory must exist for a vector beyond
  /// either end of what the window holds.
  struct Input {
    const float* data;
    int64_t planeStride, phaseStride;
    const LaneSet* masks;
  };

  void compute(const Window& window, const Input& from, int64_t vectors, Range channels,
               const Planes<float>& to) const;
};

}  // namespace det::planar
