// Puts runs of sums through the epilogue.
#pragma once

#include "cpu/convolution/copy.h"
#include "kernels/epilogue.h"

namespace det::convolution {

/// Prefetches what the epilogue touches. A tile's pixels are too far apart for the processor to foresee.
DET_INLINE void prefetchPixel(const Epilogue& epilogue, int64_t offset, int64_t count) {
  for (int64_t at = offset; at < offset + count; at += kLine) {
    prefetchToWrite(epilogue.output, at);
    if (epilogue.residual) prefetchFar(epilogue.residual, at);
    if (epilogue.gate) prefetchFar(epilogue.gate, at);
  }
}

/// Finishes [kPixels][kWidth] sums.
template <int kPixels, int64_t kWidth>
DET_INLINE void finishWhole(const Epilogue& epilogue, const float* sums, const int64_t* pixels,
                            int64_t channel) {
  constexpr int kVectors = kWidth / kLanes;
  Floats tile[kPixels][kVectors];
  DET_UNROLL
  for (int index = 0; index < kPixels * kVectors; ++index)
    tile[index / kVectors][index % kVectors] = load(sums + index * kLanes);
  epilogue.finish(tile, pixels, channel);
}

/// Finishes the sums of any number of one pixel's channels.
inline void finishPart(const Epilogue& epilogue, const float* sums, int64_t pixel, int64_t channel,
                       int64_t count) {
  for (int64_t at = 0; at < count; at += kLanes) {
    Floats tile[1][1] = {{load(sums + at)}};
    epilogue.finish(tile, &pixel, channel + at, count - at);
  }
}

}  // namespace det::convolution
