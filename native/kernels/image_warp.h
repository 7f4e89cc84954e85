// Paints a piece under any affine map: each lane filters the source around its own pixel.
#pragma once

#include <utility>

#include "kernels/image_piece.h"

namespace det::kernels {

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

/// One pixel a lane, with red in the low byte. With `hasSlack`, another pixel follows, whose bytes may be
/// read along.
DET_INLINE Ints loadPixels(const uint8_t* bytes, Ints pixels, bool hasSlack) {
#if DET_LANES == 1
  // A GPU would read an unaligned word a byte at a time.
  if (hasSlack && uintptr_t(bytes) % 4 == 0) {
    const uint32_t* words = reinterpret_cast<const uint32_t*>(bytes) + pixels * 3 / 4;
    const int skipped = pixels * 3 % 4;
    return int32_t((uint64_t(skipped > 1 ? words[1] : 0) << 32 | words[0]) >> 8 * skipped);
  }
#endif
  int32_t offsets[kLanes];
  store(offsets, pixels * 3);
  return lanesOf([&](int lane) {
    int32_t word = 0;
    hasSlack ? memcpy(&word, bytes + offsets[lane], 4) : memcpy(&word, bytes + offsets[lane], 3);
    return word;
  });
}

/// The filtered red, green and blue of each lane.
DET_INLINE void filter(const Painting& painting, const Triangles& across, const Triangles& down,
                       Floats (&colour)[3]) {
  const int width = painting.extent[0];
  const bool hasSlack = !any(down.last == painting.extent[1] - 1);
  Floats weights{};
  for (Ints row = down.first; any(row <= down.last); row += 1) {
    const Ints line = minimum(row, down.last) * width;
    const Floats rowWeight = down.weight(row);
    for (Ints column = across.first; any(column <= across.last); column += 1) {
      const Ints at = line + minimum(column, across.last);
      const Ints pixels =
          hasSlack ? loadPixels(painting.bytes, at, true) : loadPixels(painting.bytes, at, false);
      const Floats weight = rowWeight * across.weight(column);
      for (int c = 0; c < 3; ++c) colour[c] += weight * convert<Floats>(pixels >> 8 * c & 0xff);
      weights += weight;
    }
  }
  for (Floats& channel : colour) channel *= 1 / weights;
}

DET_INLINE void recolour(Floats (&colour)[3], const Piece& piece) {
  const Floats red = colour[0], green = colour[1], blue = colour[2];
  for (int c = 0; c < 3; ++c) {
    const float* map = piece.colour[c];
    colour[c] = clamp(red * map[0] + green * map[1] + blue * map[2] + map[3], Floats{}, splat(255.f));
  }
}

/// Adds a piece to a region of a canvas.
DET_INLINE void paintWarped(const Painting& painting, const Region& region, Canvas& canvas) {
  for (int row = region.top; row < region.bottom; ++row) {
    for (int at = region.left; at < region.right; at += kLanes) {
      const Ints columns = minimum(laneIndices() + at, splat(region.right - 1));
      const Triangles across(painting, 0, columns, splat(row)), down(painting, 1, columns, splat(row));
      const auto shown = (down.inside & across.inside) != 0;
      if (!any(shown)) continue;
      Floats colour[3] = {};
      filter(painting, across, down, colour);
      if (painting.recolours) recolour(colour, painting.piece);
      float planes[3][kLanes], pixels[3 * kLanes];
      for (int c = 0; c < 3; ++c) {
        store(planes[c], shown ? colour[c] * painting.normal.scale[c] + painting.normal.shift[c] : Floats{});
      }
      for (int lane = 0; lane < kLanes; ++lane) {
        for (int c = 0; c < 3; ++c) pixels[lane * 3 + c] = planes[c][lane];
      }
      canvas.add(row, at, pixels, minimum(region.right - at, int{kLanes}));
    }
  }
}

}  // namespace det::kernels
