// Finds the int16 steps of several rows at once: one row's sum across lanes and square root would be a long
// wait.
#pragma once

#include "cpu/convolution/copy.h"
#include "cpu/convolution/numbers.h"

namespace det::convolution {

/// The lanes add up to the sum of the squares.
DET_INLINE Floats sumSquares(const float* values, int64_t depth) {
  constexpr int kChains = 4;
  Floats squares[kChains] = {};
  int64_t at = 0;
  for (; at + kChains * kLanes <= depth; at += kChains * kLanes) {
    for (int chain = 0; chain < kChains; ++chain) {
      const Floats value = load(values + at + chain * kLanes);
      squares[chain] += value * value;
    }
  }
  for (; at < depth; at += kLanes) {
    const Floats value = load(values + at, depth - at);
    squares[0] += value * value;
  }
  return (squares[0] + squares[1]) + (squares[2] + squares[3]);
}

/// Leaves in lane i of the first vector the sum of the lanes of vector i.
template <int kBlock = 1>
DET_INLINE void sumEach(Floats (&vectors)[kLanes]) {
  DET_UNROLL
  for (int row = 0; row < kLanes; row += 2 * kBlock) {
    swapBlocks<kBlock>(vectors[row], vectors[row + kBlock], std::make_integer_sequence<int, kLanes>());
    vectors[row] += vectors[row + kBlock];
  }
  if constexpr (2 * kBlock < kLanes) sumEach<2 * kBlock>(vectors);
}

/// The step of each of up to kLanes rows, a row to a lane. `rowAt(index)` gives a row's values.
template <class RowAt>
Floats findRowSteps(int64_t rows, int64_t depth, const RowAt& rowAt) {
  Floats squares[kLanes];
  for (int64_t row = 0; row < kLanes; ++row)
    squares[row] = row < rows ? sumSquares(rowAt(row), depth) : Floats{};
  sumEach(squares);
  return Int16::steps(squares[0]);
}

}  // namespace det::convolution
