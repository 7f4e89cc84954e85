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

/// `value` times the sigmoid of `x`.
DET_INLINE Floats timesSigmoid(Floats value, Floats x) {
  const Floats divisor = 1.f + powerOfTwo(x * -1.442695041f);
#ifdef __CUDA_ARCH__
  // Good to two units in the last place. An exact quotient takes dozens of instructions.
  return __fdividef(value, divisor);
#else
  return value / divisor;
#endif
}

DET_INLINE Floats silu(Floats x) { return timesSigmoid(x, x); }

/// SiLU's derivative.
DET_INLINE Floats siluSlope(Floats x) {
  const Floats gain = timesSigmoid(splat(1.f), x);
  return gain + gain * x * (1.f - gain);
}

}  // namespace det
