// The transforms of Winograd's algorithms for 3 × 3 filters, on a vector of channels.
//
//   y  = Aᵀ [(G w Gᵀ) ⊙ (Bᵀ x B)] A
//   dw = Gᵀ [(A dy Aᵀ) ⊙ (Bᵀ x B)] G
//
// A form has a side of kTile outputs, which take kPoints inputs and as many products. Its Input is Bᵀ, its
// Filter G and its Output Aᵀ.
#pragma once

#include <array>

#include "kernels/lanes.h"
#include "kernels/unroll.h"

namespace det::convolution::winograd {

constexpr int kTaps = 3;

template <int kLength>
using Line = std::array<Floats, kLength>;

/// Two pairs of points, ±a and ±b. These give half the error of the textbook 1 and 2.
constexpr float kA = 5.0f / 8, kB = 3.0f / 2;
constexpr float kA2 = kA * kA, kB2 = kB * kB;

/// F(4 × 4, 3 × 3), with the points 0, ±a, ±b and ∞. It needs 1/4 of the direct products.
struct SmallTiles {
  static constexpr int kTile = 4, kStride = 1, kPoints = 6;
  /// The point of the transformed filter that multiplies each point of the input.
  static constexpr int kFilterPoints[kPoints] = {0, 1, 2, 3, 4, 5};

  /// The reciprocals of Lagrange's denominators at 0, ±a and ±b.
  static constexpr float kScale0 = 1 / (kA2 * kB2), kScaleA = 1 / (2 * kA2 * (kA2 - kB2)),
                         kScaleB = 1 / (2 * kB2 * (kB2 - kA2));

  struct Input {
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

  struct Filter {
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

  struct Output {
    static constexpr int kFrom = kPoints, kTo = kTile;

    static DET_INLINE Line<kTo> apply(const Line<kFrom>& m) {
      const Floats evenA = m[1] + m[2], oddA = m[1] - m[2], evenB = m[3] + m[4], oddB = m[3] - m[4];
      return {m[0] + evenA + evenB, kA * oddA + kB * oddB, kA2 * evenA + kB2 * evenB,
              m[5] + kA2 * kA * oddA + kB2 * kB * oddB};
    }
  };

  /// A
  struct OutputGradient {
    static constexpr int kFrom = kTile, kTo = kPoints;

    static DET_INLINE Line<kTo> apply(const Line<kFrom>& y) {
      const Floats evenA = y[0] + kA2 * y[2], oddA = y[1] + kA2 * y[3];
      const Floats evenB = y[0] + kB2 * y[2], oddB = y[1] + kB2 * y[3];
      return {y[0], evenA + kA * oddA, evenA - kA * oddA, evenB + kB * oddB, evenB - kB * oddB, y[3]};
    }
  };

  /// Gᵀ
  struct FilterGradient {
    static constexpr int kFrom = kPoints, kTo = kTaps;

    static DET_INLINE Line<kTo> apply(const Line<kFrom>& m) {
      const Floats evenA = m[1] + m[2], oddA = m[1] - m[2], evenB = m[3] + m[4], oddB = m[3] - m[4];
      return {kScale0 * m[0] + kScaleA * evenA + kScaleB * evenB, kScaleA * kA * oddA + kScaleB * kB * oddB,
              m[5] + kScaleA * kA2 * evenA + kScaleB * kB2 * evenB};
    }
  };
};

/// F(6 × 6, 3 × 3), with the points 0, ±1, ±2, ±1/2 and ∞. It needs 1/5 of the direct products, but amplifies
/// rounding too much for 16 bits.
struct LargeTiles {
  static constexpr int kTile = 6, kStride = 1, kPoints = 8;
  static constexpr int kFilterPoints[kPoints] = {0, 1, 2, 3, 4, 5, 6, 7};

  struct Input {
    static constexpr int kFrom = kPoints, kTo = kPoints;

    static DET_INLINE Line<kTo> apply(const Line<kFrom>& x) {
      const Floats even1 = x[2] + x[6] - 4.25f * x[4], odd1 = x[1] + x[5] - 4.25f * x[3];
      const Floats even2 = x[6] + 0.25f * x[2] - 1.25f * x[4], odd2 = x[5] + 0.25f * x[1] - 1.25f * x[3];
      const Floats evenHalf = x[6] + 4 * x[2] - 5 * x[4], oddHalf = x[5] + 4 * x[1] - 5 * x[3];
      return {x[0] - x[6] + 5.25f * (x[4] - x[2]),
              even1 + odd1,
              even1 - odd1,
              even2 + 2 * odd2,
              even2 - 2 * odd2,
              evenHalf + 0.5f * oddHalf,
              evenHalf - 0.5f * oddHalf,
              x[7] - x[1] + 5.25f * (x[3] - x[5])};
    }
  };

  struct Filter {
    static constexpr int kFrom = kTaps, kTo = kPoints;

    static DET_INLINE Line<kTo> apply(const Line<kFrom>& w) {
      const Floats even1 = w[0] + w[2], even2 = w[0] + 4 * w[2], evenHalf = w[0] + 0.25f * w[2];
      return {w[0],
              (even1 + w[1]) * (-2.f / 9),
              (even1 - w[1]) * (-2.f / 9),
              (even2 + 2 * w[1]) * (1.f / 90),
              (even2 - 2 * w[1]) * (1.f / 90),
              (evenHalf + 0.5f * w[1]) * (32.f / 45),
              (evenHalf - 0.5f * w[1]) * (32.f / 45),
              w[2]};
    }
  };

  struct Output {
    static constexpr int kFrom = kPoints, kTo = kTile;

    static DET_INLINE Line<kTo> apply(const Line<kFrom>& m) {
      const Floats even1 = m[1] + m[2], odd1 = m[1] - m[2], even2 = m[3] + m[4], odd2 = m[3] - m[4];
      const Floats evenHalf = m[5] + m[6], oddHalf = m[5] - m[6];
      return {m[0] + even1 + even2 + evenHalf,    odd1 + 2 * odd2 + oddHalf / 2,
              even1 + 4 * even2 + evenHalf / 4,   odd1 + 8 * odd2 + oddHalf / 8,
              even1 + 16 * even2 + evenHalf / 16, m[7] + odd1 + 32 * odd2 + oddHalf / 32};
    }
  };
};

/// For stride 2. The outer taps meet the even inputs, through F(4, 2) with the points ±a, ±b and ∞, and the
/// middle tap meets each odd input as it is. That needs 9/16 of the direct products.
struct StridedTiles {
  static constexpr int kTile = 4, kStride = 2, kPoints = 9;
  static constexpr int kFilterPoints[kPoints] = {0, 1, 2, 3, 4, 5, 5, 5, 5};

  struct Input {
    static constexpr int kFrom = kPoints, kTo = kPoints;

    static DET_INLINE Line<kTo> apply(const Line<kFrom>& x) {
      const Floats evenA = x[4] - kB2 * x[0], oddA = x[6] - kB2 * x[2];
      const Floats evenB = x[4] - kA2 * x[0], oddB = x[6] - kA2 * x[2];
      return {oddA + kA * evenA,
              oddA - kA * evenA,
              oddB + kB * evenB,
              oddB - kB * evenB,
              x[8] - (kA2 + kB2) * x[4] + kA2 * kB2 * x[0],
              x[1],
              x[3],
              x[5],
              x[7]};
    }
  };

  struct Filter {
    static constexpr int kFrom = kTaps, kTo = 6;

    static DET_INLINE Line<kTo> apply(const Line<kFrom>& w) {
      constexpr float kScaleA = 1 / (2 * kA * (kA2 - kB2)), kScaleB = 1 / (2 * kB * (kB2 - kA2));
      return {kScaleA * (kA * w[2] + w[0]),
              kScaleA * (kA * w[2] - w[0]),
              kScaleB * (kB * w[2] + w[0]),
              kScaleB * (kB * w[2] - w[0]),
              w[2],
              w[1]};
    }
  };

  struct Output {
    static constexpr int kFrom = kPoints, kTo = kTile;

    static DET_INLINE Line<kTo> apply(const Line<kFrom>& m) {
      const Floats evenA = m[0] + m[1], oddA = m[0] - m[1], evenB = m[2] + m[3], oddB = m[2] - m[3];
      return {m[5] + evenA + evenB, m[6] + kA * oddA + kB * oddB, m[7] + kA2 * evenA + kB2 * evenB,
              m[8] + m[4] + kA2 * kA * oddA + kB2 * kB * oddB};
    }
  };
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
