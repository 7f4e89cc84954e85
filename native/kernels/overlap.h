// Overlap of one box with a lane group of others.
#pragma once

#include "kernels/lanes.h"

namespace det {

struct BoxLanes {
  Floats x1, y1, x2, y2;

  /// One box, from four consecutive numbers, in every lane.
  DET_INLINE static BoxLanes of(const float* box) {
    return {splat(box[0]), splat(box[1]), splat(box[2]), splat(box[3])};
  }

  /// `count` boxes from four planes that lie `stride` apart. The other lanes are empty boxes.
  DET_INLINE static BoxLanes fromPlanes(const float* x1, int64_t stride, int64_t count) {
    return {load(x1, count), load(x1 + stride, count), load(x1 + 2 * stride, count),
            load(x1 + 3 * stride, count)};
  }

  DET_INLINE Floats area() const { return (x2 - x1) * (y2 - y1); }

  DET_INLINE Floats intersection(const BoxLanes& other) const {
    return maximum(Floats{}, minimum(x2, other.x2) - maximum(x1, other.x1)) *
           maximum(Floats{}, minimum(y2, other.y2) - maximum(y1, other.y1));
  }

  /// Intersection over union, given the intersection. Boxes that do not meet have 0.
  DET_INLINE Floats iou(const BoxLanes& other, Floats shared) const {
    return shared > 0.f ? shared / (area() + other.area() - shared) : Floats{};
  }
};

}  // namespace det
