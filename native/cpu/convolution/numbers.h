// The arithmetic of each number format. These are the convolution's only processor-specific lines.
//
// The dot products are assembly because GCC copies and spills the sums around the intrinsics. Their plain C++
// forms define what the instructions do, and are what the `wide` path runs.
#pragma once

#include <type_traits>
#include <utility>

#include "kernels/lanes.h"
#include "kernels/unroll.h"

#ifdef DET_NEON
#include "cpu/arm/products.h"
#endif

namespace det::convolution {

struct Float32 {
  using Sums = Floats;
  static constexpr bool kPaired = false;

  static DET_INLINE void multiplyAdd(Sums& sums, Floats a, Floats b) { sums += a * b; }
};

/// Each row and column of a chunk is scaled to the same L2 norm, so by Cauchy–Schwarz no sum overflows.
struct Int16 {
  using Sums = Ints;
  static constexpr bool kPaired = true;
  /// It leaves room for rounding.
  static constexpr float kNorm = 32760;

  /// The value of one integer step, given the sum of the squares. It is not finite if a value was not, which
  /// carries NaN and infinity into the product.
  static DET_INLINE Floats steps(Floats squares) {
    // The floor makes up for squares that underflowed.
    constexpr float kFloor = 1e-35f;
    float norms[kLanes];
    store(norms, squares + kFloor);
    for (float& norm : norms) norm = std::sqrt(norm);
    return load(norms) * (1 / kNorm);
  }

  /// The lowest 16 bits hold the nearest whole number, in two's complement.
  static DET_INLINE Words round(Floats value) { return bitCast<Words>(value + 0x1.8p23f); }

  static DET_INLINE Words pair(Floats low, Floats high) { return (round(low) & 0xffff) | round(high) << 16; }

  static DET_INLINE void multiplyAdd(Sums& sums, Floats a, Floats b) {
#if DET_LANES == 16 && defined(__AVX512VNNI__)
    asm("vpdpwssd %2, %1, %0" : "+v"(sums) : "v"(a), "v"(b));
#elif DET_LANES == 8 && defined(__AVX2__)
    sums += Ints(_mm256_madd_epi16(__m256i(a), __m256i(b)));
    asm("" : "+x"(sums));
#else
    const auto low = [](Floats words) { return Words(Ints(Words(words) << 16) >> 16); };
    const auto high = [](Floats words) { return Words(Ints(words) >> 16); };
    sums = Ints(Words(sums) + low(a) * low(b) + high(a) * high(b));
#endif
  }
};

/// Adds one word of a row times one word of each column.
template <class Number, int kVectors>
DET_INLINE void multiplyAddRow(typename Number::Sums (&sums)[kVectors], Floats word,
                               const Floats (&columns)[kVectors]) {
#if DET_LANES == 8 && defined(__AVX2__)
  if constexpr (std::is_same_v<Number, Int16> && kVectors == 2) {
    // This needs all 16 registers, and is 5% faster on Zen 3 than alternating products and additions.
    Ints products;
    asm("vpmaddwd %4, %3, %2\n\tvpmaddwd %5, %3, %3\n\tvpaddd %2, %0, %0\n\tvpaddd %3, %1, %1"
        : "+x"(sums[0]), "+x"(sums[1]), "=&x"(products), "+&x"(word)
        : "x"(columns[0]), "x"(columns[1]));
    return;
  }
#elif defined(DET_NEON)
  return arm::multiplyRow(sums, word, columns);
#endif
  DET_UNROLL
  for (int vector = 0; vector < kVectors; ++vector) Number::multiplyAdd(sums[vector], word, columns[vector]);
}

/// A word in every lane. Unlike `splat` it does no arithmetic, which could change the bits of a pair.
template <size_t... kLane>
DET_INLINE Floats broadcast(float word, std::index_sequence<kLane...>) {
  return Floats{(void(kLane), word)...};
}

/// Adds one word of each row times one line of a panel.
template <class Number, int kRows, int kVectors>
DET_INLINE void multiplyWord(typename Number::Sums (&sums)[kRows][kVectors], const float* rows,
                             int64_t rowStride, const float* panel) {
  Floats columns[kVectors];
  DET_UNROLL
  for (int vector = 0; vector < kVectors; ++vector) columns[vector] = load(panel + vector * kLanes);
  DET_UNROLL
  for (int row = 0; row < kRows; ++row) {
    const Floats word = broadcast(rows[row * rowStride], std::make_index_sequence<kLanes>());
    multiplyAddRow<Number>(sums[row], word, columns);
  }
}

}  // namespace det::convolution
