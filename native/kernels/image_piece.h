// One source image's part in a canvas, and the triangle filter that resamples it.
#pragma once

#include "kernels/math.h"
#include "launch.h"

namespace det::kernels {

/// One row of `prepareImages`' variations.
struct Piece {
  float sourceWidth, sourceHeight;
  /// For the source's x and y, the factors of the canvas's x and y, and an offset. Pixels are continuous.
  float toSource[2][3];
  /// Where on the canvas it shows.
  float left, top, right, bottom;
  /// Its share of a blend.
  float weight;
  /// For each channel, the factors of red, green and blue, and an offset.
  float colour[3][4];
};

struct Normalisation {
  float scale[3], shift[3];
};

/// Whole pixels of the canvas, up to but without `right` and `bottom`.
struct Region {
  int left, top, right, bottom;
};

/// A piece that has been checked against its bytes, and what it is painted with.
struct Painting {
  const Piece& piece;
  const uint8_t* bytes;
  int extent[2];
  /// The filter's reach along the source's x and y. With one pixel it is plain bilinear interpolation.
  float radius[2];
  bool recolours;
  Normalisation normal;

  /// Where the centres of these canvas pixels fall along an axis of the source, whose own are whole numbers.
  DET_INLINE Floats centres(int axis, Ints columns, Ints rows) const {
    const float* map = piece.toSource[axis];
    return (convert<Floats>(columns) + 0.5f) * map[0] +
           ((convert<Floats>(rows) + 0.5f) * map[1] + (map[2] - 0.5f));
  }
};

/// For each lane, a triangle filter over the source pixels from `first` to `last`. Its weights are not yet
/// normalised.
struct Triangles {
  Ints first, last;
  Floats centre;
  float slope;
  /// Whether the centre lies in the source.
  Ints inside;

  DET_INLINE Triangles(const Painting& painting, int axis, Ints columns, Ints rows) {
    const int extent = painting.extent[axis];
    const float radius = painting.radius[axis];
    centre = painting.centres(axis, columns, rows);
    inside = (centre >= -0.5f) & (centre < float(extent) - 0.5f);
    // In this order, NaN goes to the first pixel.
    centre = minimum(maximum(splat(-0.5f), centre), splat(float(extent) - 0.5f));
    slope = 1 / radius;
    first = clamp(convert<Ints>(centre - radius + 1), Ints{}, splat(extent - 1));
    last = clamp(convert<Ints>(centre + radius), first, splat(extent - 1));
  }

  DET_INLINE Floats weight(Ints at) const {
    return at <= last ? maximum(Floats{}, 1 - absolute(convert<Floats>(at) - centre) * slope) : Floats{};
  }
};

/// The region that one body owns of an image [H, `width`, 3]. It starts as one value, and pieces are added to
/// it. A GPU thread owns one pixel, which stays in registers until `finish`.
class Canvas {
 public:
  const Region owned;

  DET_INLINE Canvas(float* image, int64_t width, Region owned, float start)
      : owned(owned), image_(image), width_(width), pixel_{start, start, start} {
    for (int row = owned.top; kLanes > 1 && row < owned.bottom; ++row) {
      float* to = at(row, owned.left);
      for (int done = 0, size = 3 * (owned.right - owned.left); done < size; done += kLanes)
        store(to + done, splat(start), size - done);
    }
  }

  DET_INLINE float* at(int64_t row, int64_t column) const { return image_ + (row * width_ + column) * 3; }

  /// Adds `count` pixels of a row.
  DET_INLINE void add(int row, int column, const float* values, int count) {
    float* to = kLanes > 1 ? at(row, column) : pixel_;
    const int size = kLanes > 1 ? 3 * count : 3;
    int done = 0;
    for (; done + kLanes <= size; done += kLanes) store(to + done, load(to + done) + load(values + done));
    for (; done < size; ++done) to[done] += values[done];
  }

  DET_INLINE void finish([[maybe_unused]] int64_t height) const {
#if DET_LANES == 1
    float* to = at(owned.top, owned.left);
    if (height * width_ % gpu::kWarp == 0) return storeByWarp(to, pixel_);
    for (int c = 0; c < 3; ++c) to[c] = pixel_[c];
#endif
  }

 private:
  float* image_;
  int64_t width_;
  float pixel_[3];
};

}  // namespace det::kernels
