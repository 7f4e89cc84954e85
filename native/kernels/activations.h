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
DET_INLINE Floats silu(Floats x) { return x / (1.f + exponential(-x)); }

}  // namespace det
