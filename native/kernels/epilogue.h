// What a convolution does to each sum before it stores it.
#pragma once

#include "kernels/activations.h"
#include "kernels/unroll.h"

namespace det {

enum class Activation { none, relu, relu6, leakyRelu, last = leakyRelu };

DET_INLINE Floats activate(Activation activation, Floats value) {
  if (activation == Activation::relu) return relu(value);
  if (activation == Activation::relu6) return relu6(value);
  return activation == Activation::leakyRelu ? leakyRelu(value) : value;
}

/// Stores activation(sum + bias + residual), or zero where the gate is not positive. The bias has one value a
/// channel, the residual and the gate have the output's shape, and each of the three may be null.
struct Epilogue {
  float* output = nullptr;
  const float* bias = nullptr;
  const float* residual = nullptr;
  const float* gate = nullptr;
  Activation activation = Activation::none;

  /// Finishes kVectors vectors of channels, from `channel` on, of the pixels whose values start at `pixels`.
  /// A lone vector may hold just `count` channels. Each step covers the whole tile, so that its test is made
  /// once.
  template <int kPixels, int kVectors>
  DET_INLINE void finish(Floats (&tile)[kPixels][kVectors], const int64_t* pixels, int64_t channel,
                         int64_t count = kLanes) const {
    int64_t starts[kPixels];
    for (int pixel = 0; pixel < kPixels; ++pixel) starts[pixel] = pixels[pixel];
    const auto each = [&](const auto& step) __attribute__((always_inline)) {
      DET_UNROLL
      for (int index = 0; index < kPixels * kVectors; ++index) {
        step(tile[index / kVectors][index % kVectors], starts[index / kVectors],
             channel + index % kVectors * kLanes);
      }
    };
    if (bias) each([&](Floats& value, int64_t, int64_t at) { value += load(bias + at, count); });
    if (residual)
      each([&](Floats& value, int64_t pixel, int64_t at) { value += load(residual + pixel + at, count); });
    if (activation != Activation::none)
      each([&](Floats& value, int64_t, int64_t) { value = activate(activation, value); });
    if (gate) {
      each([&](Floats& value, int64_t pixel, int64_t at) {
        value = load(gate + pixel + at, count) > 0 ? value : Floats{};
      });
    }
    each(
        [&, to = output](Floats& value, int64_t pixel, int64_t at) { store(to + pixel + at, value, count); });
  }
};

}  // namespace det
