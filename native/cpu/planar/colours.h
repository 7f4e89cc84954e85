// Reads an RGB image for a network's first layer, which has a stride of 2. With so few channels, a
// transposition would be mostly idle, and a norm for each pixel would take longer than the product.
#pragma once

#include "cpu/planar/map.h"

namespace det::planar {

/// One image [H, W, 3].
struct Colours {
  static constexpr int kChannels = 3;

  const float* data;
  Map map;

  static bool suits(const Map& map) { return map.channels == kChannels && hasWholePairs(map); }

  /// No pixel of these vectors of any phase has a larger L2 norm.
  float largestNorm(Range vectors) const {
    Ints most[kLineVectors] = {};
    forEachPair(map, vectors, [&](int64_t, int, int64_t pixel) {
      if (pixel < 0) return;
      DET_UNROLL
      for (int at = 0; at < kLineVectors; ++at)
        most[at] = maximum(most[at], magnitudeOf(load(data + pixel * kChannels + at * kLanes)));
    });
    for (const Ints own : most) most[0] = maximum(most[0], own);
    return maximum(largestMagnitude(most[0]), 1e-18f) * std::sqrt(float(kChannels));
  }

  /// Writes two planes of words for each phase, for pixels of the given `norm`.
  void round(Range vectors, float norm, float* to, int64_t planeStride, int64_t phaseStride) const {
    const float factor = Int16::kNorm / norm;
    forEachPair(map, vectors, [&](int64_t index, int phaseY, int64_t pixel) {
      Floats values[kLineVectors];
      DET_UNROLL
      for (int at = 0; at < kLineVectors; ++at)
        values[at] = pixel < 0 ? Floats{} : load(data + pixel * kChannels + at * kLanes);
      const auto channel = [&](int first) {
        const Ints indices = kLineVectors * laneIndices() + first;
        const Floats low = pick(values[0], values[1], indices), middle = pick(values[2], values[3], indices),
                     high = pick(values[4], values[5], indices);
        return (indices < 2 * kLanes ? low : indices < 4 * kLanes ? middle : high) * factor;
      };
      DET_UNROLL
      for (int phaseX = 0; phaseX < 2; ++phaseX) {
        float* words = to + (2 * phaseY + phaseX) * phaseStride + index * kLanes;
        store(words, Floats(Int16::pair(channel(kChannels * phaseX), channel(kChannels * phaseX + 1))));
        store(words + planeStride, Floats(Int16::pair(channel(kChannels * phaseX + 2), Floats{})));
      }
    });
  }

 private:
  /// The floats of 2 × kLanes pixels.
  static constexpr int kLineVectors = 2 * kChannels;
};

}  // namespace det::planar
