// Turns RGB bytes into a network's input: cropped, resized, mirrored, recoloured, normalised and padded in
// one pass.
#include <utility>

#include "kernels/kernels.h"
#include "kernels/math.h"
#include "launch.h"

namespace det::kernels {
namespace {

/// One row of the `placements` input.
struct Placement {
  int32_t sourceWidth, sourceHeight, width, height, mirrored;
};

/// One row of the `variations` input.
struct Variation {
  /// The window of the source that is shown, in its pixels. It may reach outside the source.
  float x, y, width, height;
  /// For each channel, the factors of red, green and blue, and an offset.
  float colour[3][4];
};

/// For each lane, a triangle filter over the source pixels from `first` to `last`. Its weights are not yet
/// normalised.
struct Triangles {
  Ints first, last;
  Floats centre;
  float slope;
  /// Whether the centre lies in the source.
  Ints inside;

  /// With a radius of one source pixel this is plain bilinear interpolation.
  DET_INLINE Triangles(Ints positions, int extent, float start, float span, int sourceExtent,
                       bool antialias) {
    const float scale = span / float(extent);
    const float radius = antialias ? maximum(scale, 1.f) : 1.f;
    centre = (convert<Floats>(positions) + 0.5f) * scale + (start - 0.5f);
    inside = (centre >= -0.5f) & (centre < float(sourceExtent) - 0.5f);
    centre = inside != 0 ? centre : Floats{};
    slope = 1 / radius;
    first = clamp(convert<Ints>(centre - radius + 1), Ints{}, splat(sourceExtent - 1));
    last = clamp(convert<Ints>(centre + radius), first, splat(sourceExtent - 1));
  }

  DET_INLINE Floats weight(Ints at) const {
    return at <= last ? maximum(Floats{}, 1 - absolute(convert<Floats>(at) - centre) * slope) : Floats{};
  }
};

/// `valueOf(lane)` in each lane.
template <class ValueOf>
DET_INLINE Ints lanesOf(const ValueOf& valueOf) {
#if DET_LANES == 1
  return valueOf(0);
#else
  return [&]<int... kLane>(std::integer_sequence<int, kLane...>) {
    return Ints{valueOf(kLane)...};
  }(std::make_integer_sequence<int, kLanes>());
#endif
}

/// One pixel a lane, with red in the low byte. A fourth byte is read along where one is known to follow.
DET_INLINE Ints loadPixels(const uint8_t* line, const int32_t* offsets, bool hasSlack) {
  return lanesOf([=](int lane) {
    int32_t word = 0;
    hasSlack ? memcpy(&word, line + offsets[lane], 4) : memcpy(&word, line + offsets[lane], 3);
    return word;
  });
}

/// The filtered red, green and blue of each lane. All lanes of `down` are the same.
DET_INLINE void filter(const uint8_t* bytes, const Placement& p, const Triangles& down,
                       const Triangles& across, Floats (&colour)[3]) {
  int32_t top[kLanes], bottom[kLanes], offsets[kLanes];
  store(top, down.first);
  store(bottom, down.last);
  Floats weights{};
  for (Ints column = across.first; any(column <= across.last); column += 1) {
    store(offsets, minimum(column, across.last) * 3);
    const Floats columnWeight = across.weight(column);
    for (int row = top[0]; row <= bottom[0]; ++row) {
      const uint8_t* line = bytes + int64_t(row) * p.sourceWidth * 3;
      const Ints pixels =
          row + 1 < p.sourceHeight ? loadPixels(line, offsets, true) : loadPixels(line, offsets, false);
      const Floats weight = columnWeight * down.weight(splat(row));
      for (int c = 0; c < 3; ++c) colour[c] += weight * convert<Floats>(pixels >> 8 * c & 0xff);
      weights += weight;
    }
  }
  for (Floats& channel : colour) channel *= 1 / weights;
}

DET_INLINE void recolour(Floats (&colour)[3], const Variation& variation) {
  const Floats red = colour[0], green = colour[1], blue = colour[2];
  for (int c = 0; c < 3; ++c) {
    const float* map = variation.colour[c];
    colour[c] = clamp(red * map[0] + green * map[1] + blue * map[2] + map[3], Floats{}, splat(255.f));
  }
}

struct Normalisation {
  float scale[3], shift[3];
};

constexpr int32_t kMaxSide = 1 << 22;

DET_INLINE bool fits(const Placement& p, const Variation& v, int64_t bytes) {
  return p.sourceWidth > 0 && p.sourceWidth <= kMaxSide && p.sourceHeight > 0 && p.sourceHeight <= kMaxSide &&
         int64_t(p.sourceWidth) * p.sourceHeight * 3 <= bytes && v.width > 0 && v.width <= kMaxSide &&
         v.height > 0 && v.height <= kMaxSide;
}

}  // namespace

/// placements i32 [N, 5], then N arrays of packed RGB bytes, then optionally variations [N, 16] → [N, H, W,
/// 3]. Each image lies at the top left of its canvas. The rest is zero, as is what lies outside the source.
/// Attributes: mean and deviation (three each, on 0–255), antialias.
void prepareImages(const Call& call) {
  const auto y = call.output<float>(0, {kAny, kAny, kAny, 3});
  const int64_t batch = y.shape[0], height = y.shape[1], width = y.shape[2];
  const auto placements = call.input<int32_t>(0, {batch, sizeof(Placement) / 4});
  const auto variations = call.optional<float>(1 + batch, {batch, sizeof(Variation) / 4});
  const bool antialias = call.attributes.integer("antialias", 0, 1);
  Normalisation normal;
  for (int c = 0; c < 3; ++c) {
    normal.scale[c] = float(1 / call.attributes.list("deviation", 3)[c]);
    normal.shift[c] = float(-call.attributes.list("mean", 3)[c]) * normal.scale[c];
  }
  for (int64_t n = 0; n < batch; ++n) {
    const auto bytes = call.input<uint8_t>(1 + n, {kAny});
    launchRows(call, height, width, 16, [=] DET_BODY(int64_t row, int64_t begin, int64_t end) {
      const Placement p = reinterpret_cast<const Placement*>(placements.data)[n];
      const Variation v = variations.data ? reinterpret_cast<const Variation*>(variations.data)[n]
                                          : Variation{0, 0, float(p.sourceWidth), float(p.sourceHeight), {}};
      float* to = y.data + (n * height + row) * width * 3;
      const int64_t filled =
          row < p.height && fits(p, v, bytes.size) ? clamp<int64_t>(p.width, begin, end) : begin;
      for (int64_t at = filled * 3; at < end * 3; ++at) to[at] = 0;
      if (filled == begin) return;
      const Triangles down(splat(int32_t(row)), p.height, v.y, v.height, p.sourceHeight, antialias);
      for (int64_t at = begin; at < filled; at += kLanes) {
        const Ints columns = minimum(laneIndices() + int32_t(at), splat(p.width - 1));
        const Triangles across(p.mirrored ? p.width - 1 - columns : columns, p.width, v.x, v.width,
                               p.sourceWidth, antialias);
        Floats colour[3] = {};
        filter(bytes.data, p, down, across, colour);
        if (variations.data) recolour(colour, v);
        const auto shown = (down.inside & across.inside) != 0;
        float planes[3][kLanes], pixels[3 * kLanes];
        for (int c = 0; c < 3; ++c) {
          store(planes[c], shown ? colour[c] * normal.scale[c] + normal.shift[c] : Floats{});
        }
        for (int lane = 0; lane < kLanes; ++lane) {
          for (int c = 0; c < 3; ++c) pixels[lane * 3 + c] = planes[c][lane];
        }
        const int64_t count = 3 * minimum<int64_t>(filled - at, kLanes);
        for (int i = 0; i < count; i += kLanes) store(to + at * 3 + i, load(pixels + i), count - i);
      }
    });
  }
}

}  // namespace det::kernels
