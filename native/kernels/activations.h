// The activations that are both elementwise steps and part of a convolution's epilogue. Each keeps NaN, so
// that training notices it.
#pragma once

#include "kernels/math.h"
#include "kernels/operations.h"

namespace det {

DET_INLINE Floats relu(Floats x) { return maximum(x, Floats{}); }
DET_INLINE Floats relu6(Floats x) { return clamp(x, Floats{}, splat(6.f)); }
/// With Darknet's slope.
DET_INLINE Floats leakyRelu(Floats x) { return maximum(x, x * 0.1f); }
DET_INLINE Floats hardSwish(Floats x) { return x * clamp(x * (1.f / 6) + 0.5f, Floats{}, splat(1.f)); }

DET_INLINE Floats quotient(Floats value, Floats divisor) {
#ifdef __CUDA_ARCH__
  // Good to two units in the last place. An exact quotient takes dozens of instructions.
  return __fdividef(value, divisor);
#else
  return value / divisor;
#endif
}

/// `value` times the sigmoid of `x`.
DET_INLINE Floats timesSigmoid(Floats value, Floats x) {
  return quotient(value, 1.f + powerOfTwo(x * -1.442695041f));
}

DET_INLINE Floats silu(Floats x) { return timesSigmoid(x, x); }

/// SiLU's derivative.
DET_INLINE Floats siluSlope(Floats x) {
  const Floats gain = timesSigmoid(splat(1.f), x);
  return gain + gain * x * (1.f - gain);
}

/// Φ(x). The tail is formula 26.2.17 of Abramowitz and Stegun, good to 10⁻⁷.
DET_INLINE Floats normalDistribution(Floats x) {
  const Floats t = quotient(splat(1.f), 1.f + 0.2316419f * absolute(x));
  Floats series = splat(0.530702714f);
  for (float term : {-0.726576013f, 0.710706871f, -0.142248368f, 0.127414796f}) series = series * t + term;
  const Floats tail = series * t * powerOfTwo(x * x * -0.72134752f);
  return x < 0.f ? tail : 1.f - tail;
}

DET_INLINE Floats gelu(Floats x) { return x * normalDistribution(x); }

}  // namespace det
