// A term of a weighted sum of pixels, and its adjoint, for a block of channels.
#pragma once

#include "kernels/stored.h"
#include "launch.h"

namespace det {

template <int kGroups>
DET_INLINE void addWeighted(Floats (&sums)[kGroups], float weight, StoredInput pixel, int64_t count) {
  Floats values[kGroups];
  pixel.read(0, values, count);
  DET_UNROLL
  for (int g = 0; g < kGroups; ++g) sums[g] += weight * values[g];
}

template <int kGroups>
DET_INLINE void accumulateWeighted(float* pixel, float weight, const Floats (&gradients)[kGroups],
                                   int64_t count) {
  Floats shares[kGroups];
  DET_UNROLL
  for (int g = 0; g < kGroups; ++g) shares[g] = weight * gradients[g];
  accumulate(pixel, shares, count);
}

}  // namespace det
