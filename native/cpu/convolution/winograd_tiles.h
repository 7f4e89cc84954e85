// The steps that Winograd's forward pass and its filter gradient share: tiles in, 36 products, tiles out.
#pragma once

#include "cpu/convolution/finish.h"
#include "cpu/convolution/product.h"
#include "cpu/convolution/sweep.h"
#include "cpu/convolution/winograd_transforms.h"

namespace det::convolution::winograd {

/// The stride between positions that each hold `size` floats. It is an odd number of cache lines, so that the
/// 36 values of one transform fall in different sets of the cache.
constexpr int64_t positionStride(int64_t size) { return (divideUp(size, kLine) | 1) * kLine; }

/// A square of pixels that Transform reads. Those outside the map are zeros.
template <class Transform>
class SourceTile {
 public:
  /// `channels` is at most kChunk long.
  SourceTile(const float* images, const Map& map, int64_t image, int64_t top, int64_t left, Range channels)
      : channels_(channels.size()) {
    for (int y = 0; y < kSide; ++y) {
      for (int x = 0; x < kSide; ++x) {
        const bool inside = map.contains(top + y, left + x);
        pixels_[y * kSide + x] =
            inside ? images + map.offset(image, top + y, left + x) + channels.begin : kZeros;
      }
    }
  }

  /// Writes [position][channel], in whole vectors, and prefetches the values `ahead` floats after the tile's.
  void transform(float* to, int64_t stride, int64_t ahead) const {
    const auto transformVector = [&](int64_t at, int64_t count) __attribute__((always_inline)) {
      transformSquare<Transform>(
          [&](int pixel) { return load(pixels_[pixel] + at, count); },
          [&](int position, Floats value) { store(to + position * stride + at, value); });
    };
    const int64_t channels = channels_;
    for (int64_t at = 0; at < channels; at += kLanes) {
      if (at % kLine == 0) prefetch(at + ahead);
      at + kLanes <= channels ? transformVector(at, kLanes) : transformVector(at, channels - at);
    }
  }

 private:
  static constexpr int kSide = Transform::kFrom;

  /// The next tile along shares all but its last kTile columns with this one.
  DET_INLINE void prefetch(int64_t offset) const {
    for (int y = 0; y < kSide; ++y) {
      for (int x = kSide - kTile; x < kSide; ++x) prefetchFar(pixels_[y * kSide + x], offset);
    }
  }

  const float* pixels_[kSide * kSide];
  int64_t channels_;
};

/// The operands of all 36 products. The left is [position][chunk][row], and the right [position] whole
/// operands.
struct Operands {
  ProductLayout layout;
  /// The floats in one chunk of one position's rows.
  int64_t chunkStride;
  const float *left, *right;

  Operands(const ProductLayout& layout, int64_t rows)
      : layout(layout), chunkStride(positionStride(rows * layout.rowStride())), left(), right() {}

  int64_t leftOffset(int64_t position, int64_t chunk, int64_t row) const {
    return (position * layout.chunks() + chunk) * chunkStride + row * layout.rowStride();
  }
  int64_t leftSize() const { return leftOffset(kPositions, 0, 0); }
};

/// The 36 products for a block of rows and columns, as [position][panel][row][kPanel].
class BlockSums {
 public:
  static constexpr int64_t size(int64_t rows, int64_t columns) { return kPositions * stride(rows, columns); }

  BlockSums(const Operands& operands, Range rows, Range columns, float* memory)
      : rows_(rows), columns_(columns), stride_(stride(rows.size(), columns.size())), sums_(memory) {
    const ProductLayout& layout = operands.layout;
    for (int position = 0; position < kPositions; ++position) {
      const float* right = operands.right + position * layout.size();
      const float* following =
          position + 1 < kPositions ? right + layout.size() + layout.panelOffset(0, columns.begin) : nullptr;
      for (int64_t chunk = 0; chunk < layout.chunks(); ++chunk) {
        BlockProduct{layout,
                     chunk,
                     operands.left + operands.leftOffset(position, chunk, rows.begin),
                     rows.size(),
                     right,
                     columns,
                     sums_ + position * stride_,
                     following}
            .accumulate();
      }
    }
  }

  /// Transforms one row's sums into a square of pixels, and puts those through the epilogue. `pixels` has
  /// each one's offset, or a negative number if it is not wanted.
  template <class Transform>
  void finish(int64_t row, const int64_t* pixels, const Epilogue epilogue) const {
    constexpr int kPixels = Transform::kTo * Transform::kTo;
    const int64_t width = columns_.size(), stride = stride_;
    for (int64_t at = 0; at < width; at += kStrip) {
      const int64_t count = minimum(kStrip, width - at);
      for (int pixel = 0; pixel < kPixels; ++pixel)
        prefetchPixel(epilogue, pixels[pixel] + columns_.begin + at, count);
      alignas(64) float square[kPixels][kStrip];
      for (int64_t lane = 0; lane < count; lane += kLanes) {
        const int64_t column = at + lane;
        const float* sums =
            sums_ + (column / kPanel * rows_.size() + row - rows_.begin) * kPanel + column % kPanel;
        transformSquare<Transform>([&](int position) { return load(sums + position * stride); },
                                   [&](int pixel, Floats value) { store(square[pixel] + lane, value); });
      }
      for (int pixel = 0; pixel < kPixels; ++pixel) {
        if (pixels[pixel] < 0) continue;
        if (count == kStrip) {
          finishWhole<1, kStrip>(epilogue, square[pixel], pixels + pixel, columns_.begin + at);
        } else {
          finishPart(epilogue, square[pixel], pixels[pixel], columns_.begin + at, count);
        }
      }
    }
  }

 private:
  static constexpr int64_t stride(int64_t rows, int64_t columns) {
    return positionStride(BlockProduct::sumsSize(rows, columns));
  }

  Range rows_, columns_;
  int64_t stride_;
  float* sums_;
};

}  // namespace det::convolution::winograd
