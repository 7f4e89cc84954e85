// Moves floats between rows of channels, and [channel][kLanes] with a row in each lane.
#pragma once

#include "cpu/convolution/copy.h"

namespace det::planar {

/// `rowAt(lane)` gives a lane's channels. Zeros follow them, up to a multiple of kLanes.
template <class RowAt>
DET_INLINE void rowsToLanes(const RowAt& rowAt, int64_t channels, float* to) {
  const float* rows[kLanes];
  for (int lane = 0; lane < kLanes; ++lane) rows[lane] = rowAt(lane);
  const auto transpose = [&](int64_t channel, int64_t count) __attribute__((always_inline)) {
    Floats square[kLanes];
    DET_UNROLL
    for (int lane = 0; lane < kLanes; ++lane) square[lane] = load(rows[lane] + channel, count);
    convolution::transposeSquare(square);
    DET_UNROLL
    for (int line = 0; line < kLanes; ++line) store(to + (channel + line) * kLanes, square[line]);
  };
  int64_t channel = 0;
  for (; channel + kLanes <= channels; channel += kLanes) transpose(channel, kLanes);
  if (channel < channels) transpose(channel, channels - channel);
}

/// The last of the `rows` fills the other lanes.
inline void rowsToLanes(const float* from, int64_t stride, int64_t rows, int64_t channels, float* to) {
  rowsToLanes([&](int64_t lane) { return from + minimum(lane, rows - 1) * stride; }, channels, to);
}

/// It reads up to a multiple of kLanes channels.
inline void lanesToRows(const float* from, int64_t rows, int64_t channels, float* to, int64_t stride) {
  const auto transpose = [&](int64_t channel, int64_t lanes, int64_t count) __attribute__((always_inline)) {
    Floats square[kLanes];
    DET_UNROLL
    for (int line = 0; line < kLanes; ++line) square[line] = load(from + (channel + line) * kLanes);
    convolution::transposeSquare(square);
    DET_UNROLL
    for (int lane = 0; lane < kLanes; ++lane) {
      if (lane < lanes) store(to + lane * stride + channel, square[lane], count);
    }
  };
  int64_t channel = 0;
  for (; rows == kLanes && channel + kLanes <= channels; channel += kLanes)
    transpose(channel, kLanes, kLanes);
  for (; channel < channels; channel += kLanes) transpose(channel, rows, channels - channel);
}

}  // namespace det::planar
