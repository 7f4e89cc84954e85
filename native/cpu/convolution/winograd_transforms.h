// The transforms of Winograd's F(4 × 4, 3 × 3), on a vector of channels.
//
//   y  = Aᵀ [(G w Gᵀ) ⊙ (Bᵀ x B)] A
//   dw = Gᵀ [(A dy Aᵀ) ⊙ (Bᵀ x B)] G
//
// The six points are 0, a, −a, b, −b and ∞. This a and b give half the error of the textbook 1 and 2.
#pragma once

#include <array>

#include "kernels/lanes.h"
#include "kernels/unroll.h"

namespace det::convolution::winograd {

/// The sides of an output tile, of the filter and of an input tile.
constexpr int kTile = 4, kTaps = 3, kPoints = kTile + kTaps - 1;
constexpr int kPositions = kPoints * kPoints;

constexpr float kA = 5.0f / 8, kB = 3.0f / 2;
constexpr float kA2 = kA * kA, kB2 = kB * kB;
/// The reciprocals of Lagrange's denominators at 0, ±a and ±b.
constexpr float kScale0 = 1 / (kA2 * kB2), kScaleA = 1 / (2 * kA2 * (kA2 - kB2)),
                kScaleB = 1 / (2 * kB2 * (kB2 - kA2));

template <int kLength>
using Line = std::array<Floats, kLength>;

/// Bᵀ
struct InputTransform {
  static constexpr int kFrom = kPoints, kTo = kPoints;

  static DET_INLINE Line<kTo> apply(const Line<kFrom>& x) {
    const Floats evenA = x[4] - kB2 * x[2], oddA = x[3] - kB2 * x[1];
    const Floats evenB = x[4] - kA2 * x[2], oddB = x[3] - kA2 * x[1];
    return {x[4] - (kA2 + kB2) * x[2] + kA2 * kB2 * x[0],
            evenA + kA * oddA,
            evenA - kA * oddA,
            evenB + kB * oddB,
            evenB - kB * oddB,
            x[5] - (kA2 + kB2) * x[3] + kA2 * kB2 * x[1]};
  }
};

/// G
struct FilterTransform {
  static constexpr int kFrom = kTaps, kTo = kPoints;

  static DET_INLINE Line<kTo> apply(const Line<kFrom>& w) {
    const Floats evenA = kScaleA * (w[0] + kA2 * w[2]), evenB = kScaleB * (w[0] + kB2 * w[2]);
    return {kScale0 * w[0],
            evenA + kScaleA * kA * w[1],
            evenA - kScaleA * kA * w[1],
            evenB + kScaleB * kB * w[1],
            evenB - kScaleB * kB * w[1],
            w[2]};
  }
};

/// Aᵀ
struct OutputTransform {
  static constexpr int kFrom = kPoints, kTo = kTile;

  static DET_INLINE Line<kTo> apply(const Line<kFrom>& m) {
    const Floats evenA = m[1] + m[2], oddA = m[1] - m[2], evenB = m[3] + m[4], oddB = m[3] - m[4];
    return {m[0] + evenA + evenB, kA * oddA + kB * oddB, kA2 * evenA + kB2 * evenB,
            m[5] + kA2 * kA * oddA + kB2 * kB * oddB};
  }
};

/// A
struct OutputGradientTransform {
  static constexpr int kFrom = kTile, kTo = kPoints;

  static DET_INLINE Line<kTo> apply(const Line<kFrom>& y) {
    const Floats evenA = y[0] + kA2 * y[2], oddA = y[1] + kA2 * y[3];
    const Floats evenB = y[0] + kB2 * y[2], oddB = y[1] + kB2 * y[3];
    return {y[0], evenA + kA * oddA, evenA - kA * oddA, evenB + kB * oddB, evenB - kB * oddB, y[3]};
  }
};

/// Gᵀ
struct FilterGradientTransform {
  static constexpr int kFrom = kPoints, kTo = kTaps;

  static DET_INLINE Line<kTo> apply(const Line<kFrom>& m) {
    const Floats evenA = m[1] + m[2], oddA = m[1] - m[2], evenB = m[3] + m[4], oddB = m[3] - m[4];
    return {kScale0 * m[0] + kScaleA * evenA + kScaleB * evenB, kScaleA * kA * oddA + kScaleB * kB * oddB,
            m[5] + kScaleA * kA2 * evenA + kScaleB * kB2 * evenB};
  }
};

/// Transforms a square down its columns and then along its rows. `read(index)` and `write(index, value)` take
/// row-major indices.
template <class Transform, class Read, class Write>
DET_INLINE void transformSquare(const Read& read, const Write& write) {
  constexpr int kFrom = Transform::kFrom, kTo = Transform::kTo;
  Line<kFrom> rows[kTo];
  DET_UNROLL
  for (int x = 0; x < kFrom; ++x) {
    Line<kFrom> column;
    DET_UNROLL
    for (int y = 0; y < kFrom; ++y) column[y] = read(y * kFrom + x);
    const Line<kTo> result = Transform::apply(column);
    DET_UNROLL
    for (int y = 0; y < kTo; ++y) rows[y][x] = result[y];
  }
  DET_UNROLL
  for (int y = 0; y < kTo; ++y) {
    const Line<kTo> result = Transform::apply(rows[y]);
    DET_UNROLL
    for (int x = 0; x < kTo; ++x) write(y * kTo + x, result[x]);
  }
}

}  // namespace det::convolution::winograd
