// The packed form of a planar product's filter: a panel for every kFilters filters, each of which holds
//
//   words    [tap][word][kFilters], scaled so that a filter's L2 norm is Int16::kNorm
//   units    [kFilters]: the value of one step of a sum, for pixels of norm 1
//   biases   [kFilters]
#pragma once

#include "cpu/planar/map.h"

namespace det::planar {

/// The planar kernels run on every path, but need AVX-512's registers and masks to be the faster ones.
constexpr bool kPays = kLanes == 16;

/// A tile of sums is kFilters filters of up to kVectors vectors of pixels.
constexpr int kFilters = kLanes == 16 ? 8 : 4, kVectors = kLanes == 16 ? 3 : 2;

/// A deeper sum would leave too few bits to each value.
constexpr int64_t kMaxDepth = 4096;

struct FilterLayout {
  int64_t taps, words, panels;

  FilterLayout(int64_t taps, int64_t channels, int64_t filters)
      : taps(taps), words(wordsOf(channels)), panels(divideUp(filters, kFilters)) {
    require(taps >= 1 && channels >= 1 && taps <= kMaxDepth && taps * channels <= kMaxDepth,
            "the filter's depth does not suit a planar product");
  }

  int64_t panelSize() const { return (taps * words + 2) * kFilters; }
  int64_t bytes() const { return panels * panelSize() * int64_t(sizeof(float)); }

  /// Writes the panels of up to kLanes filters, the first of which is a multiple of that. `weights` is
  /// [tap][2 × words][kLanes], has room for two more lines, and is spent. `bias` may be null.
  void pack(float* weights, Range filters, const float* bias, float* packed) const;
};

}  // namespace det::planar
