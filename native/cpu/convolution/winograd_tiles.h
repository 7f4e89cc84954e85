// The steps that Winograd's forward pass and its filter gradient share: tiles in, a product for each
// position, tiles out.
#pragma once

#include "cpu/convolution/finish.h"
#include "cpu/convolution/product.h"
#include "cpu/convolution/winograd_grid.h"
#include "cpu/convolution/winograd_transforms.h"

namespace det::convolution::winograd {

/// The stride between positions that each hold `size` floats. It is an odd number of cache lines, so that the
/// values of one transform fall in different sets of the cache.
constexpr int64_t positionStride(int64_t size) { return (divideUp(size, kLine) | 1) * kLine; }

/// A square of pixels that Transform reads. Those outside the map are zeros.
template <class Transform>
class SourceTile {
 public:
  /// `channels` is at most kChunk long.
  SourceTile(const float* images, const Map& map, const Square& square, Range channels)
      : channels_(channels.size()) {
    square.forEachPixel(map, [&](int64_t pixel, int64_t offset) {
      pixels_[pixel] = offset < 0 ? kZeros : images + offset + channels.begin;
    });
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
      if (at % kLine == 0) {
        prefetch(at + ahead);
        // The stores go to too many places at once for the processor to foresee.
        for (int position = 0; position < Transform::kTo * Transform::kTo; ++position)
          prefetchNear(to, position * stride + at + 2 * kLine);
      }
      at + kLanes <= channels ? transformVector(at, kLanes) : transformVector(at, channels - at);
    }
  }

 private:
  static constexpr int kSide = Transform::kFrom;

  /// The next tile along shares the columns where filters overlap with this one.
  DET_INLINE void prefetch(int64_t offset) const {
    constexpr int kShared = Transform::kTo > kSide ? 0 : kSide % 2 ? 1 : kTaps - 1;
    DET_UNROLL
    for (int y = 0; y < kSide; ++y) {
      DET_UNROLL
      for (int x = kShared; x < kSide; ++x) prefetchFar(pixels_[y * kSide + x], offset);
    }
  }

  const float* pixels_[kSide * kSide];
  int64_t channels_;
};

/// The operands of all the products. The left is [position][chunk][row], and the right is whole operands.
struct Operands {
  ProductLayout layout;
  /// For each position, which of the right operands it takes.
  std::span<const int> rightIndices;
  /// The floats in one chunk of one position's rows.
  int64_t chunkStride;
  const float *left = nullptr, *right = nullptr;

  Operands(const ProductLayout& layout, std::span<const int> rightIndices, int64_t rows)
      : layout(layout), rightIndices(rightIndices), chunkStride(positionStride(rows * layout.rowStride())) {}

  int64_t positions() const { return rightIndices.size(); }
  int64_t leftOffset(int64_t position, int64_t chunk, int64_t row) const {
    return (position * layout.chunks() + chunk) * chunkStride + row * layout.rowStride();
  }
  int64_t leftSize() const { return leftOffset(positions(), 0, 0); }
};

template <class Form>
constexpr auto kRightIndices = [] {
  std::array<int, Form::kPoints * Form::kPoints> indices{};
  for (size_t at = 0; at < indices.size(); ++at)
    indices[at] =
        Form::kFilterPoints[at / Form::kPoints] * Form::Filter::kTo + Form::kFilterPoints[at % Form::kPoints];
  return indices;
}();

/// The products for a block of rows and columns, as [position][panel][row][kPanel].
class BlockSums {
 public:
  static constexpr int64_t size(int64_t positions, int64_t rows, int64_t columns) {
    return positions * stride(rows, columns);
  }

  BlockSums(const Operands& operands, Range rows, Range columns, float* memory)
      : rows_(rows), columns_(columns), stride_(stride(rows.size(), columns.size())), sums_(memory) {
    const ProductLayout& layout = operands.layout;
    const int64_t rightSize = layout.size(), rowsSize = rows.size() * layout.rowStride();
    const auto right = [&](int64_t position) {
      return operands.right + operands.rightIndices[position] * rightSize;
    };
    for (int64_t position = 0; position < operands.positions(); ++position) {
      const bool last = position + 1 == operands.positions();
      for (int64_t chunk = 0; chunk < layout.chunks(); ++chunk) {
        const float* left = operands.left + operands.leftOffset(position, chunk, rows.begin);
        BlockProduct product{
            layout, chunk, left, rows.size(), right(position), columns, sums_ + position * stride_};
        if (!last) {
          product.following = right(position + 1) + layout.panelOffset(0, columns.begin);
          product.upcoming = {left + operands.chunkStride, size_t(rowsSize)};
        }
        product.accumulate();
      }
    }
  }

  /// Transforms one row's sums into a square of pixels, and puts those through the epilogue. `pixels` has
  /// each one's offset, or a negative number if it is not wanted. The next row's lie `nextTile` floats
  /// further on.
  template <class Transform>
  void finish(int64_t row, const int64_t* pixels, int64_t nextTile, const Epilogue epilogue) const {
    constexpr int kPixels = Transform::kTo * Transform::kTo;
    const int64_t width = columns_.size(), stride = stride_;
    for (int64_t at = 0; at < width; at += kStrip) {
      const int64_t count = minimum(kStrip, width - at);
      alignas(64) float square[kPixels][kStrip];
      for (int64_t lane = 0; lane < count; lane += kLanes) {
        for (int pixel = 0; pixel < kPixels && lane % kLine == 0; ++pixel)
          prefetchPixel(epilogue, pixels[pixel] + nextTile + columns_.begin + at + lane, 1);
        const int64_t column = at + lane;
        const float* sums =
            sums_ + (column / kPanel * rows_.size() + row - rows_.begin) * kPanel + column % kPanel;
        const auto read = [&](int position) {
          prefetchNear(sums, position * stride + kPanel);
          return load(sums + position * stride);
        };
        transformSquare<Transform>(read,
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
