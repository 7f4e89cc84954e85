// Reads a filter as the right operand of a sweep's product: [tap y][tap x][source channel] by target channel.
#pragma once

#include "cpu/convolution/product.h"
#include "cpu/convolution/sweep.h"

namespace det::convolution {

/// Writes [lines][columns] of one group's matrix to `strip`, padded with zeros to whole panels. It may write
/// as many lines as fill whole vectors.
inline void readFilterStrip(const Packing& packing, const Sweep& sweep, int64_t group, Range lines,
                            Range columns, float* strip, int64_t stride) {
  const Geometry& geometry = packing.geometry;
  const int64_t filterSize = geometry.filterSize();
  const float* filters = packing.filter + group * geometry.groupFilters() * filterSize;
  if (packing.direction == Direction::forward) {
    transpose(filters + columns.begin * filterSize + lines.begin, filterSize, columns.size(), lines.size(),
              strip, stride);
    for (int64_t at = roundUp(columns.size(), kLanes); at % kPanel != 0; at += kLanes) {
      for (int64_t line = 0; line < lines.size(); ++line) store(strip + line * stride + at, Floats{});
    }
    return;
  }
  if (lines.size() == 0) return;
  constexpr int64_t kFiltersAhead = 8;
  // The cursor's image, y and x are the tap's y, the tap's x and the filter.
  GridCursor cursor(sweep.x.taps, sweep.sourceChannels, lines.begin);
  for (int64_t line = 0; line < lines.size(); ++line, cursor.advance()) {
    const int64_t tap = sweep.y.tap(cursor.image) * geometry.x.taps + sweep.x.tap(cursor.y);
    const float* from = filters + cursor.x * filterSize + tap * sweep.targetChannels + columns.begin;
    for (int64_t at = 0; at < columns.size(); at += kLine)
      prefetchNear(from, kFiltersAhead * filterSize + at);
    copyPanels(from, columns.size(), strip + line * stride);
  }
}

}  // namespace det::convolution
