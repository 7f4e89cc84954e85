// What a convolution does to each sum before it stores it.
#pragma once

#include "kernels/lanes.h"

namespace det {

enum class Activation { none, relu, last = relu };

/// NaN stays NaN, so that training notices it.
DET_INLINE Floats activate(Activation activation, Floats value) {
  return activation == Activation::relu ? maximum(value, Floats{}) : value;
}

/// Stores activation(sum + bias + residual), or zero where the gate is not positive. The bias has one value a
/// channel, the residual and the gate have the output's shape, and each of the three may be null.
struct Epilogue {
  float* output = nullptr;
  const float* bias = nullptr;
  const float* residual = nullptr;
  const float* gate = nullptr;
  Activation activation = Activation::none;

  /// Finishes `count` channels, at most kLanes, from `channel` on, of the pixel whose values start at
  /// `pixel`.
  DET_INLINE void finish(Floats value, int64_t pixel, int64_t channel, int64_t count = kLanes) const {
    const int64_t at = pixel + channel;
    if (bias) value += load(bias + channel, count);
    if (residual) value += load(residual + at, count);
    value = activate(activation, value);
    if (gate) value = load(gate + at, count) > 0 ? value : Floats{};
    store(output + at, value, count);
  }
};

}  // namespace det
