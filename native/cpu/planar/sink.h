// Finishes a planar convolution's output, and stores it in 16 bits or as floats [N, H, W, K].
#pragma once

#include <optional>

#include "cpu/planar/source.h"
#include "cpu/planar/transposition.h"

namespace det::planar {

struct Sink {
  Map map;
  float* data;
  bool isEncoded;
  std::optional<Part> residual = {};
  /// The last layer's, if it follows the residual. Otherwise that layer applies it, and the residual is last.
  Activation activation = Activation::none;
  /// They follow the activation.
  float scale = 1, shift = 0;

  /// The floats that `write` may touch in each of `values` and `spare`.
  int64_t floats() const { return roundUp(map.channels, kLanes) * kLanes; }

  void foresee(int64_t image, Range vectors, Upcoming& upcoming) const {
    upcoming.add(placeOf(image, vectors.begin), placeOf(image, vectors.end));
    if (residual) residual->foresee(image, {vectors.begin * kLanes, vectors.end * kLanes}, upcoming);
  }

  /// `values` is [channel][kLanes], and is spent.
  void write(int64_t image, int64_t vector, float* values, float* spare) const {
    const int64_t pixels = minimum<int64_t>(kLanes, map.pixels() - vector * kLanes);
    const auto apply = [values, size = map.channels * kLanes](auto function) {
      for (int64_t at = 0; at < size; at += kLanes) store(values + at, function(load(values + at)));
    };
    if (residual && activation != Activation::none) residual->addTo(image, vector, values, spare);
    if (activation != Activation::none) withFunction(activation, apply);
    if (scale != 1 || shift != 0) apply([a = scale, b = shift](Floats x) { return x * a + b; });
    if (residual && activation == Activation::none) residual->addTo(image, vector, values, spare);
    float* to = placeOf(image, vector);
    if (!isEncoded) return lanesToRows(values, pixels, map.channels, to, map.channels);
    const Floats norms = encode(values, map.channels, to);
    store(to + wordsOf(map.channels) * kLanes, laneIndices() < int32_t(pixels) ? norms : Floats{});
  }

 private:
  float* placeOf(int64_t image, int64_t vector) const {
    return isEncoded ? data + (image * vectorsOf(map) + vector) * strideOf(map.channels)
                     : data + image * map.size() + minimum(vector * kLanes, map.pixels()) * map.channels;
  }
};

}  // namespace det::planar
