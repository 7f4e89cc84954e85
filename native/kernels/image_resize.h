// The CPU's short cut for a piece that is neither turned nor sheared. The filter then separates: source rows
// are blended as plain runs of bytes, and the blended line is filtered one pixel a vector. Nothing is
// gathered.
#pragma once

#include "kernels/image_piece.h"
#include "kernels/unroll.h"

namespace det::kernels {

/// A tile has at most this many columns, which cover at most this many of the source's.
constexpr int kTileColumns = 256, kTileSpan = 1024;
constexpr int kMaxRadius = 64, kMaxTaps = 2 * kMaxRadius + 2;
/// Rows are blended this many vectors at a time.
constexpr int kBlendVectors = 4, kBlendBytes = kBlendVectors * kLanes;
/// Pixels are filtered this many at a time. It divides kLanes, so the tables reach far enough.
constexpr int kFilterPixels = 4;
/// Without antialiasing, a filter that skips more pixels than this is quicker with its few taps gathered.
constexpr float kMaxSkip = 8;

/// Red, green, blue and a lane that the next pixel overwrites.
using Colour = float __attribute__((vector_size(16)));

inline bool isSeparable(const Painting& painting) {
  const auto& map = painting.piece.toSource;
  return map[0][1] == 0 && map[1][0] == 0 && 3 * painting.extent[0] >= kBlendBytes &&
         maximum(painting.radius[0], painting.radius[1]) <= kMaxRadius &&
         std::abs(map[0][0]) <= maximum(painting.radius[0], kMaxSkip);
}

inline Floats loadBytes(const uint8_t* from) {
#if DET_LANES == 16 && defined(__AVX512F__)
  const auto bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(from));
  return convert<Floats>(Ints(_mm512_maskz_cvtepu8_epi32(0xffff, bytes)));
#elif DET_LANES == 8 && defined(__AVX2__)
  return convert<Floats>(Ints(_mm256_cvtepu8_epi32(_mm_loadl_epi64(reinterpret_cast<const __m128i*>(from)))));
#else
  // Compilers keep a widening in vectors only if it doubles the width.
  using Bytes = uint8_t __attribute__((vector_size(kLanes)));
  using Shorts = uint16_t __attribute__((vector_size(2 * kLanes)));
  Bytes bytes;
  memcpy(&bytes, from, sizeof bytes);
  return convert<Floats>(convert<Ints>(convert<Shorts>(bytes)));
#endif
}

/// Writes each lane's normalised weights, `stride` values from tap to tap.
inline void tabulate(const Triangles& triangles, int taps, float* weights, int stride) {
  Floats sum{};
  for (int tap = 0; tap < taps; ++tap) sum += triangles.weight(triangles.first + tap);
  const Floats share = 1 / sum;
  for (int tap = 0; tap < taps; ++tap) {
    store(weights + tap * stride, triangles.weight(triangles.first + tap) * share);
  }
}

/// The filters of a tile's columns, which all its rows share.
struct ColumnFilters {
  /// The source's columns that they read.
  int begin = INT32_MAX, end = 0;
  int taps, stride;
  int32_t first[kTileColumns], inside[kTileColumns];
  /// [taps, stride]
  float weights[3 * kTileSpan];

  /// How many columns a tile may have.
  static int room(const Painting& painting) {
    const int taps = tapsOf(painting);
    const float step = maximum(std::abs(painting.piece.toSource[0][0]), 1.f);
    const int fitting = minimum(int((kTileSpan - taps - 2) / step), 3 * kTileSpan / taps / kLanes * kLanes);
    return minimum(fitting, kTileColumns);
  }

  static int tapsOf(const Painting& painting) { return int(std::ceil(2 * painting.radius[0])); }

  ColumnFilters(const Painting& painting, int left, int count)
      : taps(tapsOf(painting)), stride(int(roundUp(count, kLanes))) {
    for (int at = 0; at < count; at += kLanes) {
      const Triangles across(painting, 0, minimum(laneIndices() + at, splat(count - 1)) + left, Ints{});
      store(first + at, across.first);
      store(inside + at, across.inside);
      tabulate(across, taps, weights + at, stride);
    }
    for (int at = 0; at < count; ++at)
      begin = minimum(begin, first[at]), end = maximum(end, first[at] + taps);
  }
};

/// Blends `taps` rows of `count` bytes, at least kBlendBytes. `weights` has one every kLanes values.
inline void blendRows(const uint8_t* bytes, int64_t rowBytes, const float* weights, int taps, int count,
                      float* line) {
  for (int next = 0; next < count; next += kBlendBytes) {
    const int at = minimum(next, count - kBlendBytes);
    Floats sums[kBlendVectors] = {};
    for (int tap = 0; tap < taps; ++tap) {
      const uint8_t* from = bytes + tap * rowBytes + at;
      for (int v = 0; v < kBlendVectors; ++v) sums[v] += weights[tap * kLanes] * loadBytes(from + v * kLanes);
    }
    for (int v = 0; v < kBlendVectors; ++v) store(line + at + v * kLanes, sums[v]);
  }
}

/// Filters, recolours and normalises `count` pixels, rounded up to kFilterPixels. `line` starts at the
/// source's column `begin`.
template <bool kRecolours>
void filterLine(const Painting& painting, const ColumnFilters& filters, const float* line, int begin,
                int count, float* __restrict pixels) {
  const auto& map = painting.piece.colour;
  const auto column = [&](int at) { return Colour{map[0][at], map[1][at], map[2][at]}; };
  const Colour red = column(0), green = column(1), blue = column(2), offset = column(3);
  const Normalisation& normal = painting.normal;
  const Colour scale{normal.scale[0], normal.scale[1], normal.scale[2]};
  const Colour shift{normal.shift[0], normal.shift[1], normal.shift[2]};
  for (int64_t at = 0; at < count; at += kFilterPixels) {
    const float* from[kFilterPixels];
    for (int p = 0; p < kFilterPixels; ++p) from[p] = line + 3 * (filters.first[at + p] - begin);
    Colour sums[kFilterPixels] = {};
    const float* weights = filters.weights + at;
    for (int64_t tap = 0; tap < filters.taps; ++tap, weights += filters.stride) {
      DET_UNROLL
      for (int p = 0; p < kFilterPixels; ++p) {
        Colour source;
        memcpy(&source, from[p] + 3 * tap, sizeof source);
        sums[p] += source * weights[p];
      }
    }
    DET_UNROLL
    for (int p = 0; p < kFilterPixels; ++p) {
      Colour colour = sums[p];
      if (kRecolours) {
        colour =
            clamp(red * colour[0] + green * colour[1] + blue * colour[2] + offset, Colour{}, Colour{} + 255);
      }
      colour = filters.inside[at + p] ? colour * scale + shift : Colour{};
      memcpy(pixels + 3 * (at + p), &colour, sizeof colour);
    }
  }
}

inline void paintTile(const Painting& painting, const Region& tile, Canvas& canvas) {
  const int count = tile.right - tile.left, sourceWidth = painting.extent[0];
  const ColumnFilters filters(painting, tile.left, count);
  // Only an offset so large that floats lose whole pixels can spread a tile wider.
  if (filters.end - filters.begin > kTileSpan) return;
  const int least = int(divideUp(kBlendBytes, 3)), begin = minimum(filters.begin, sourceWidth - least);
  const int bytes = 3 * maximum(minimum(filters.end, sourceWidth) - begin, least);
  float line[3 * kTileSpan + 2 * kBlendBytes], pixels[3 * kTileColumns + 1], weights[kMaxTaps * kLanes];
  // Taps past the source's edge have no weight, but must read numbers.
  for (int at = bytes; at <= maximum(bytes, 3 * (filters.end - begin)); ++at) line[at] = 0;
  for (int row = tile.top; row < tile.bottom; ++row) {
    const Triangles down(painting, 1, Ints{}, splat(row));
    if (!down.inside[0]) continue;
    const int top = down.first[0], taps = minimum(down.last[0] - top + 1, kMaxTaps);
    tabulate(down, taps, weights, kLanes);
    blendRows(painting.bytes + 3 * (int64_t(top) * sourceWidth + begin), 3 * sourceWidth, weights, taps,
              bytes, line);
    (painting.recolours ? filterLine<true> : filterLine<false>)(painting, filters, line, begin, count,
                                                                pixels);
    canvas.add(row, tile.left, pixels, count);
  }
}

/// Whether each pixel of the region is one of the source's, as when an image has the right size.
inline bool isCopy(const Painting& painting, const Region& region) {
  const auto& map = painting.piece.toSource;
  const auto within = [&](int axis, int begin, int end) {
    const double shift = map[axis][2];
    return shift == std::floor(shift) && begin + shift >= 0 && end + shift <= painting.extent[axis];
  };
  return !painting.recolours && map[0][0] == 1 && map[1][1] == 1 && within(0, region.left, region.right) &&
         within(1, region.top, region.bottom);
}

/// Three vectors hold a whole number of pixels, so their lanes' colours repeat.
inline void paintCopy(const Painting& painting, const Region& region, Canvas& canvas) {
  const Normalisation normal = painting.normal;
  Floats scales[3], shifts[3];
  for (int at = 0; at < 3 * kLanes; ++at) {
    scales[at / kLanes][at % kLanes] = normal.scale[at % 3];
    shifts[at / kLanes][at % kLanes] = normal.shift[at % 3];
  }
  const int count = 3 * (region.right - region.left);
  const int64_t across = int64_t(painting.piece.toSource[0][2]),
                down = int64_t(painting.piece.toSource[1][2]);
  for (int64_t row = region.top; row < region.bottom; ++row) {
    const uint8_t* from = painting.bytes + 3 * ((row + down) * painting.extent[0] + region.left + across);
    float* to = canvas.at(row, region.left);
    int at = 0;
    while (at + 3 * kLanes <= count) {
      for (int v = 0; v < 3; ++v, at += kLanes)
        store(to + at, load(to + at) + (loadBytes(from + at) * scales[v] + shifts[v]));
    }
    for (; at < count; ++at) to[at] += float(from[at]) * normal.scale[at % 3] + normal.shift[at % 3];
  }
}

/// Adds a separable piece to a region of a canvas.
inline void paintResized(const Painting& painting, const Region& region, Canvas& canvas) {
  if (isCopy(painting, region)) return paintCopy(painting, region, canvas);
  const int columns = region.right - region.left;
  const int each = int(divideUp(columns, divideUp(columns, ColumnFilters::room(painting))));
  for (int left = region.left; left < region.right; left += each) {
    paintTile(painting, {left, region.top, minimum(left + each, region.right), region.bottom}, canvas);
  }
}

}  // namespace det::kernels
