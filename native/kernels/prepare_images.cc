// Turns RGB bytes into a network's input: resized, mirrored, normalised and padded in one pass.
#include "kernels/kernels.h"
#include "launch.h"

namespace det::kernels {
namespace {

/// One row of the `placements` input.
struct Placement {
  int32_t sourceWidth, sourceHeight, width, height, mirrored;
};

/// A triangle filter over the source pixels from `first` up to `end`. Its weights are not yet normalised.
struct Triangle {
  int first, end;
  float centre, slope;

  /// With a radius of one source pixel this is plain bilinear interpolation.
  DET_INLINE Triangle(int position, int extent, int sourceExtent, bool antialias) {
    const float scale = float(sourceExtent) / float(extent);
    const float radius = antialias ? maximum(scale, 1.f) : 1.f;
    centre = (float(position) + 0.5f) * scale - 0.5f;
    slope = 1 / radius;
    first = clamp(int(centre - radius + 1), 0, sourceExtent - 1);
    end = clamp(int(centre + radius) + 1, first + 1, sourceExtent);
  }

  DET_INLINE float weight(int at) const { return maximum(0.f, 1 - fabsf(float(at) - centre) * slope); }
};

struct Normalisation {
  float scale[3], shift[3];
};

constexpr int32_t kMaxSide = 1 << 22;

DET_INLINE bool fits(const Placement& p, int64_t bytes) {
  return p.sourceWidth > 0 && p.sourceWidth <= kMaxSide && p.sourceHeight > 0 && p.sourceHeight <= kMaxSide &&
         int64_t(p.sourceWidth) * p.sourceHeight * 3 <= bytes;
}

}  // namespace

/// placements i32 [N, 5], then N arrays of packed RGB bytes → [N, H, W, 3]. Each image lies at the top left
/// of its canvas, and the rest is zero. Attributes: mean and deviation (three each, on 0–255), antialias.
void prepareImages(const Call& call) {
  const auto y = call.output<float>(0, {kAny, kAny, kAny, 3});
  const int64_t batch = y.shape[0], height = y.shape[1], width = y.shape[2];
  const auto placements = call.input<int32_t>(0, {batch, sizeof(Placement) / 4});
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
      float* to = y.data + (n * height + row) * width * 3;
      const int64_t filled =
          row < p.height && fits(p, bytes.size) ? clamp<int64_t>(p.width, begin, end) : begin;
      for (int64_t at = filled * 3; at < end * 3; ++at) to[at] = 0;
      if (filled == begin) return;
      const Triangle down(int(row), p.height, p.sourceHeight, antialias);
      for (int column = int(begin); column < filled; ++column) {
        const Triangle across(p.mirrored ? p.width - 1 - column : column, p.width, p.sourceWidth, antialias);
        float sum[3] = {}, weights = 0;
        for (int i = down.first; i < down.end; ++i) {
          const uint8_t* line = bytes.data + int64_t(i) * p.sourceWidth * 3;
          for (int j = across.first; j < across.end; ++j) {
            const float weight = down.weight(i) * across.weight(j);
            for (int c = 0; c < 3; ++c) sum[c] += weight * float(line[j * 3 + c]);
            weights += weight;
          }
        }
        for (int c = 0; c < 3; ++c) to[column * 3 + c] = sum[c] / weights * normal.scale[c] + normal.shift[c];
      }
    });
  }
}

}  // namespace det::kernels
