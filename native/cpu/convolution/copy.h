// Moves floats about, a vector at a time.
#pragma once

#include <algorithm>
#include <utility>

#include "cpu/convolution/format.h"
#include "kernels/unroll.h"

namespace det::convolution {

/// What padding reads, and what sums start from.
alignas(64) inline constexpr float kZeros[std::max(kChunk, kTileRows* kPanel)] = {};

/// Prefetches for use within a few hundred cycles. The address need not be valid.
DET_INLINE void prefetchNear(const float* base, int64_t offset) {
  __builtin_prefetch(reinterpret_cast<const void*>(uintptr_t(base) + offset * sizeof(float)), 0, 3);
}

/// Like `prefetchNear`, for later use.
DET_INLINE void prefetchFar(const float* base, int64_t offset) {
  __builtin_prefetch(reinterpret_cast<const void*>(uintptr_t(base) + offset * sizeof(float)), 0, 2);
}

/// The vector at `at` of an array that continues as zeros after `count` values.
DET_INLINE Floats loadPadded(const float* values, int64_t at, int64_t count) {
  return at < count ? load(values + at, count - at) : Floats{};
}

/// Copies `count` values, and writes zeros up to the end of the last vector.
DET_INLINE void copyVectors(const float* from, int64_t count, float* to) {
  for (int64_t at = 0; at < count; at += kLanes) store(to + at, load(from + at, count - at));
}

/// Copies `count` values, and writes zeros up to the end of the last panel.
DET_INLINE void copyPanels(const float* from, int64_t count, float* to) {
  for (int64_t at = 0; at < roundUp(count, kPanel); at += kLanes) store(to + at, loadPadded(from, at, count));
}

/// Swaps the blocks of kBlock lanes that lie off the diagonal when `a` is put above `b`.
template <int kBlock, int... kLane>
DET_INLINE void swapBlocks(Floats& a, Floats& b, std::integer_sequence<int, kLane...>) {
#ifdef __clang__
#define DET_SHUFFLE(index) __builtin_shufflevector(a, b, index...)
#else
#define DET_SHUFFLE(index) __builtin_shuffle(a, b, Ints{index...})
#endif
  const Floats upper = DET_SHUFFLE((kLane & kBlock ? kLanes + kLane - kBlock : kLane));
  b = DET_SHUFFLE((kLane & kBlock ? kLanes + kLane : kLane + kBlock));
  a = upper;
#undef DET_SHUFFLE
}

template <int kBlock = 1>
DET_INLINE void transposeSquare(Floats (&square)[kLanes]) {
  DET_UNROLL
  for (int row = 0; row < kLanes; ++row) {
    if (row & kBlock) continue;
    swapBlocks<kBlock>(square[row], square[row | kBlock], std::make_integer_sequence<int, kLanes>());
  }
  if constexpr (2 * kBlock < kLanes) transposeSquare<2 * kBlock>(square);
}

/// Writes the transpose of a [rows][columns] matrix, padded with zeros to whole vectors both ways.
inline void transpose(const float* from, int64_t fromStride, int64_t rows, int64_t columns, float* to,
                      int64_t toStride) {
  const auto moveSquare = [&](int64_t row, int64_t column, const auto& read) {
    Floats square[kLanes];
    DET_UNROLL
    for (int line = 0; line < kLanes; ++line) square[line] = read(row + line);
    transposeSquare(square);
    DET_UNROLL
    for (int line = 0; line < kLanes; ++line) store(to + (column + line) * toStride + row, square[line]);
  };
  for (int64_t row = 0; row < rows; row += kLanes) {
    int64_t column = 0;
    for (; row + kLanes <= rows && column + kLanes <= columns; column += kLanes) {
      moveSquare(row, column, [&](int64_t line) { return load(from + line * fromStride + column); });
    }
    for (; column < columns; column += kLanes) {
      moveSquare(row, column, [&](int64_t line) {
        return line < rows ? load(from + line * fromStride + column, columns - column) : Floats{};
      });
    }
  }
}

}  // namespace det::convolution
