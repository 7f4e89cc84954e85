// Products of encoded matrices, a cache-sized block at a time.
#pragma once

#include "cpu/convolution/copy.h"
#include "cpu/convolution/partition.h"
#include "kernels/epilogue.h"

namespace det::convolution {

/// Where the chunks of a product's operands lie. The left is [chunk][row] and the right [chunk][panel].
struct ProductLayout {
  const Format& format;
  int64_t depth, columns;

  /// A product of no depth has one empty chunk, so that its zeros are written like any other sums.
  int64_t chunks() const { return maximum<int64_t>(1, divideUp(depth, kChunk)); }
  Range chunk(int64_t index) const { return piece(index, kChunk, depth); }
  int64_t words(int64_t index) const { return format.words(chunk(index).size()); }

  /// The spare vector holds the scale, and whatever a copy writes beyond its last value.
  int64_t rowStride() const { return roundUp(words(0), kLanes) + kLanes; }

  int64_t panels() const { return divideUp(columns, kPanel); }
  int64_t panelSize(int64_t index) const { return (words(index) + 1) * kPanel; }
  int64_t panelOffset(int64_t index, int64_t column) const {
    return index * panels() * panelSize(0) + column / kPanel * panelSize(index);
  }
  /// The floats in the whole right operand.
  int64_t size() const { return panelOffset(chunks() - 1, panels() * kPanel); }
};

/// Operands are gathered as [depth][kStrip] floats before they become panels. A strip is wide enough to read
/// whole cache lines, and its stride spreads a column over the cache's sets.
constexpr int64_t kStrip = 64;
constexpr int64_t kStripStride = kStrip + kLine;
constexpr int64_t kStripSize = kChunk * kStripStride;

/// Encodes a strip as those columns of one chunk of the right operand.
inline void encodePanels(const ProductLayout& layout, int64_t chunk, Range columns, const float* strip,
                         float* operand) {
  for (int64_t column = columns.begin; column < columns.end; column += kPanel) {
    layout.format.encodePanel(strip + column - columns.begin, kStripStride, layout.chunk(chunk).size(),
                              operand + layout.panelOffset(chunk, column));
  }
}

/// Encodes kPanel columns of `values`, which is [depth][stride], as kPanel rows of a left operand's chunk.
inline void encodeColumnsAsRows(const ProductLayout& layout, int64_t chunk, const float* values,
                                int64_t stride, float* rows) {
  alignas(64) float panel[(kChunk + 1) * kPanel];
  layout.format.encodePanel(values, stride, layout.chunk(chunk).size(), panel);
  transpose(panel, kPanel, layout.words(chunk) + 1, kPanel, rows, layout.rowStride());
}

/// One chunk of some rows times some columns. Its sums are [panel][row][kPanel].
struct BlockProduct {
  const ProductLayout& layout;
  int64_t chunk;
  const float* rows;
  int64_t rowCount;
  /// The whole right operand.
  const float* right;
  Range columns;
  float* sums;
  /// The panel that the caller needs next, if it is not the next chunk's.
  const float* following = nullptr;
  /// Whatever else the caller reads next.
  std::span<const float> upcoming = {};

  static constexpr int64_t sumsSize(int64_t rows, int64_t columns) { return rows * roundUp(columns, kPanel); }

  /// Calls `run(kernel, product, rows, columns)` for each tile. A panel stays in the first-level cache while
  /// all rows pass it, and the first kUnroll tiles prefetch the next one. The others prefetch `upcoming`.
  template <class Run>
  DET_INLINE void forEachTile(const Run& run) const {
    const int64_t panelSize = layout.panelSize(chunk);
    const float* afterwards = following;
    if (chunk + 1 < layout.chunks()) afterwards = right + layout.panelOffset(chunk + 1, columns.begin);
    TileProduct product{rows,
                        layout.rowStride(),
                        right + layout.panelOffset(chunk, columns.begin),
                        layout.words(chunk),
                        nullptr,
                        nullptr,
                        nullptr};
    const int64_t tileFetches = product.words * (kPanel / kUnroll);
    size_t fetched = 0;
    for (int64_t column = columns.begin; column < columns.end; column += kPanel, product.panel += panelSize) {
      const Range panel{column, minimum(columns.end, column + kPanel)};
      const float* next = panel.end < columns.end ? product.panel + panelSize : afterwards;
      for (int64_t index = 0; index * kTileRows < rowCount; ++index) {
        const Range tile = piece(index, kTileRows, rowCount);
        product.rows = rows + tile.begin * product.rowStride;
        product.sums = sums + (column - columns.begin) * rowCount + tile.begin * kPanel;
        product.earlier = chunk > 0 ? product.sums : kZeros;
        if (next && index < kUnroll) {
          product.upcoming = next + index * tileFetches;
        } else if (fetched < upcoming.size()) {
          product.upcoming = upcoming.data() + std::exchange(fetched, fetched + tileFetches);
        } else {
          product.upcoming = product.panel;
        }
        run(layout.format.tileKernels[tile.size() - 1][divideUp(panel.size(), kLanes) - 1], product, tile,
            panel);
      }
    }
  }

  /// Adds this chunk to the sums.
  void accumulate() const {
    forEachTile([](Format::TileKernel kernel, const TileProduct& product, Range, Range) { kernel(product); });
  }

  /// Like `accumulate`, but the last chunk's sums go through `epilogue` instead. A row is the pixel at
  /// `pixels[row]`, and column 0 is the channel `firstChannel`.
  void accumulateInto(const Epilogue& epilogue, const int64_t* pixels, int64_t firstChannel) const;
};

}  // namespace det::convolution
