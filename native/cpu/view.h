// Copies from the strided views through which the elementwise kernel reads its inputs.
#pragma once

#include "kernels/chain.h"

namespace det::kernels {

/// For a box's coordinates, where a masked vector for each run would take several times longer.
template <int kLength>
DET_INLINE void copyShortRuns(const float* from, int64_t step, int runs, int64_t stride, float* to) {
  for (int run = 0; run < runs; ++run, from += step, to += kLength) {
    if (stride == 1) {
      memcpy(to, from, kLength * sizeof(float));
    } else {
      for (int i = 0; i < kLength; ++i) to[i] = from[i * stride];
    }
  }
}

/// Copies `runs` runs of `length` values, which start `step` apart and have their values `stride` apart.
DET_INLINE void copyRuns(const float* from, int64_t step, int runs, int64_t stride, int length, float* to) {
  if (length == 2) return copyShortRuns<2>(from, step, runs, stride, to);
  if (length == 4) return copyShortRuns<4>(from, step, runs, stride, to);
  for (int run = 0; run < runs; ++run, from += step, to += length) {
    if (stride == 1) {
      int i = 0;
      for (; i + kLanes <= length; i += kLanes) store(to + i, load(from + i));
      if (i < length) store(to + i, load(from + i, length - i));
    } else if (stride == 0) {
      for (int i = 0; i < length; i += kLanes) store(to + i, splatBits(*from));
    } else {
      for (int i = 0; i < length; ++i) to[i] = from[i * stride];
    }
  }
}

/// Copies `count` values of the view, from its position `begin` on. It may write up to a
/// lane group beyond them.
DET_INLINE void copyFromView(const View& view, int64_t begin, int count, float* to) {
  const int last = view.rank - 1;
  int64_t position[kMaxViewRank], offset = 0;
  for (int axis = last; axis >= 0; --axis) {
    position[axis] = begin % view.shape[axis];
    begin /= view.shape[axis];
    offset += position[axis] * view.strides[axis];
  }
  const int64_t stride = view.strides[last];
  while (count > 0) {
    const int length = int(minimum<int64_t>(count, view.shape[last] - position[last]));
    // Whole runs go together, up to the end of the axis before.
    const bool whole = last > 0 && length == view.shape[last];
    const int runs =
        whole ? int(minimum<int64_t>(count / length, view.shape[last - 1] - position[last - 1])) : 1;
    const int64_t step = whole ? view.strides[last - 1] : 0;
    copyRuns(view.values.as<float>() + offset, step, runs, stride, length, to);
    to += runs * length;
    count -= runs * length;
    offset += (runs - 1) * step + length * stride;
    if (whole) position[last - 1] += runs - 1;
    position[last] += length;
    for (int axis = last; axis > 0 && position[axis] == view.shape[axis]; --axis) {
      offset += view.strides[axis - 1] - view.shape[axis] * view.strides[axis];
      position[axis] = 0;
      ++position[axis - 1];
    }
  }
}

}  // namespace det::kernels
