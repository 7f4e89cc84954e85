// Puts runs of sums through the epilogue.
#pragma once

#include "cpu/convolution/copy.h"
#include "kernels/epilogue.h"

namespace det::convolution {

/// Prefetches what the epilogue touches. A tile's pixels are too far apart for the processor to foresee.
DET_INLINE void prefetchPixel(const Epilogue& epilogue, int64_t offset, int64_t count) {
  for (int64_t at = offset; at < offset + count; at += kLine) {
    prefetchNear(epilogue.output, at);
    if (epilogue.residual) prefetchNear(epilogue.residual, at);
    if (epilogue.gate) prefetchNear(epilogue.gate, at);
  }
}

/// Finishes `count` channels of one pixel. There are at most kUsual, and usually just that many.
template <int64_t kUsual>
DET_INLINE void finishPixel(const Epilogue& epilogue, const float* sums, int64_t pixel, int64_t channel,
                            int64_t count) {
  if (count == kUsual) {
    for (int64_t at = 0; at < kUsual; at += kLanes) epilogue.finish(load(sums + at), pixel, channel + at);
  } else {
    for (int64_t at = 0; at < count; at += kLanes)
      epilogue.finish(load(sums + at), pixel, channel + at, count - at);
  }
}

}  // namespace det::convolution
