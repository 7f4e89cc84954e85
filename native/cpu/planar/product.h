// Multiplies vectors of pixels by a filter, and applies the bias and the activation.
#pragma once

#include "cpu/planar/filter.h"
#include "cpu/planar/window.h"

namespace det::planar {

/// The patches of some vectors of pixels.
struct Patches {
  Planes<const float> words;
  const float* norms;
  int64_t normStride;
  /// Both are null for a pointwise layer. The masks are [vector][columns].
  const Tap* taps = nullptr;
  const LaneSet* masks = nullptr;
  int columns = 0;

  static Patches of(const Encoded& pixels) {
    return {{pixels.words, kLanes, pixels.stride}, pixels.norms, pixels.stride};
  }
};

struct Product {
  FilterLayout layout;
  const float* packed;
  Activation activation;

  /// Writes a plane for each filter of some panels.
  void compute(const Patches& patches, int64_t vectors, Range panels, const Planes<float>& to,
               Upcoming& upcoming) const;
};

}  // namespace det::planar
