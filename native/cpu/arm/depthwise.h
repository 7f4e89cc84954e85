// A depthwise tile for NEON, whose 32 registers hold only four floats each.
//
// With one vector of channels, a tile would load about once for each product: an entry of the table, and then
// the value there. Two vectors share the entry, and one instruction loads both.
#pragma once

#include "cpu/arm/products.h"
#include "cpu/convolution/depthwise_line.h"

namespace det::arm {

/// Convolves kPixels pixels, two vectors of channels at a time. Gives the number of channels that it did.
template <class Form, int kPixels>
DET_INLINE int64_t convolveVectorPairs(std::span<const convolution::depthwise::Run> runs, int64_t first,
                                       const float* packed, int64_t tapStep, int64_t channels,
                                       const Epilogue& epilogue, const int64_t (&pixels)[kPixels]) {
  constexpr int kEntries = Form::entries(kPixels);
  int64_t channel = 0;
  for (; channel + 2 * kLanes <= channels; channel += 2 * kLanes) {
    Floats sums[kPixels][2] = {};
    for (const auto& run : runs) {
      Floats weights[Form::kTaps][2];
      DET_UNROLL
      for (int index = 0; index < 2 * Form::kTaps; ++index) {
        weights[index / 2][index % 2] =
            load(packed + run.weights + index / 2 * tapStep + channel + index % 2 * kLanes);
      }
      DET_UNROLL
      for (int entry = 0; entry < kEntries; ++entry) {
        const float* values = run.entries[first + entry] + channel;
        const Floats low = load(values), high = load(values + kLanes);
        DET_UNROLL
        for (int pixel = 0; pixel < kPixels; ++pixel) {
          const int tap = entry - pixel * Form::kStride;
          if (tap < 0 || tap >= Form::kTaps) continue;
          multiplyAdd(sums[pixel][0], low, weights[tap][0]);
          multiplyAdd(sums[pixel][1], high, weights[tap][1]);
        }
      }
    }
    epilogue.finish(sums, pixels, channel);
  }
  return channel;
}

}  // namespace det::arm
