// Elementary functions of lanes, good to about one unit in the last place.
#pragma once

#include <initializer_list>

#include "kernels/lanes.h"

namespace det {

constexpr float kInfinity = INFINITY;

#if DET_LANES == 1

DET_INLINE Floats squareRoot(Floats x) { return sqrtf(x); }
DET_INLINE Floats roundDown(Floats x) { return floorf(x); }
DET_INLINE Floats exponential(Floats x) { return expf(x); }
DET_INLINE Floats logarithm(Floats x) { return logf(x); }
DET_INLINE Floats powerOfTwo(Floats x) { return exp2f(x); }

#else

// ln 2 in two parts. The first has so few bits that its product with an exponent is exact.
constexpr float kLn2High = 0.693145751953125f;
constexpr float kLn2Low = 1.4286068203e-6f;

DET_INLINE Floats squareRoot(Floats x) {
#if DET_LANES == 16 && defined(__AVX512F__)
  return _mm512_maskz_sqrt_ps(0xffff, x);
#elif DET_LANES == 8 && defined(__AVX2__)
  return _mm256_sqrt_ps(x);
#elif defined(DET_NEON)
  return vsqrtq_f32(x);
#else
  for (int lane = 0; lane < kLanes; ++lane) x[lane] = sqrtf(x[lane]);
  return x;
#endif
}

DET_INLINE Floats roundDown(Floats x) {
  constexpr float kAlwaysWhole = 1 << 23;
  const Floats truncated = convert<Floats>(convert<Ints>(x));
  return ((x > -kAlwaysWhole) & (x < kAlwaysWhole)) ? (truncated > x ? truncated - 1 : truncated) : x;
}

/// e^x = 2^n e^r, with |r| ≤ ln 2 / 2 and e^r from its Taylor series.
DET_INLINE Floats exponential(Floats x) {
  constexpr float kRounder = 3 << 22;  // Adding it leaves the nearest integer in the low bits.
  x = clamp(x, splat(-104.f), splat(89.f));
  const Floats shifted = x * 1.442695041f + kRounder;
  const Floats n = shifted - kRounder;
  const Floats r = x - n * kLn2High - n * kLn2Low;
  Floats series = splat(1.f / 5040);
  for (float term : {1.f / 720, 1.f / 120, 1.f / 24, 1.f / 6, 0.5f, 1.f, 1.f}) series = series * r + term;
#if DET_LANES == 16 && defined(__AVX512F__)
  return _mm512_maskz_scalef_ps(0xffff, series, n);
#else
  // Two factors, since 2^n alone can leave the range of floats when the result does not.
  const Words biased = bitCast<Words>(shifted) - bitCast<uint32_t>(kRounder) + 2 * 127;
  return series * bitCast<Floats>(biased >> 1 << 23) * bitCast<Floats>((biased - (biased >> 1)) << 23);
#endif
}

/// 2^x = 2^n 2^r, with |r| ≤ ½ and 2^r from a minimax polynomial. It has half the steps of `exponential`, but
/// may reach zero and infinity early, by up to a factor of √2.
DET_INLINE Floats powerOfTwo(Floats x) {
  const auto ofRemainder = [](Floats r) {
    Floats series = splat(0.00132647272f);
    for (float term : {0.00967151281f, 0.0555073374f, 0.240222421f, 0.693146978f, 1.f})
      series = series * r + term;
    return series;
  };
#if DET_LANES == 16 && defined(__AVX512DQ__)
  const Floats r = _mm512_maskz_reduce_ps(0xffff, x, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
  return _mm512_maskz_scalef_ps(0xffff, ofRemainder(r), x - r);
#else
  constexpr float kRounder = (3 << 22) + 127;  // Adding it leaves the biased exponent in the low bits.
  x = clamp(x, splat(-127.f), splat(128.f));
  const Floats shifted = x + kRounder;
  return ofRemainder(x - (shifted - kRounder)) * bitCast<Floats>(bitCast<Words>(shifted) << 23);
#endif
}

/// ln x = n ln 2 + 2 artanh((m − 1) / (m + 1)), with x = 2^n m and m between √½ and √2.
DET_INLINE Floats logarithm(Floats x) {
  const Words bits = bitCast<Words>(x);
  const Ints exponent = bitCast<Ints>(bits - bitCast<uint32_t>(0.70710678f)) >> 23;
  const Floats m = bitCast<Floats>(bits - (bitCast<Words>(exponent) << 23));
  const Floats n = convert<Floats>(exponent);
  const Floats s = (m - 1) / (m + 1);
  Floats series = splat(2.f / 9);
  for (float term : {2.f / 7, 2.f / 5, 2.f / 3, 2.f}) series = series * (s * s) + term;
  const Floats result = n * kLn2High + (n * kLn2Low + series * s);
  return x > 0 ? (x < kInfinity ? result : x) : (x == 0 ? splat(-kInfinity) : splat(NAN));
}

#endif

DET_INLINE Floats absolute(Floats x) { return bitCast<Floats>(bitCast<Words>(x) & 0x7fffffffu); }

/// sin(2π x). In turns, the reduction to a quarter of the circle is exact.
DET_INLINE Floats sinTurns(Floats x) {
  const Floats part = absolute(x) - roundDown(absolute(x));
  const Floats angle = 6.283185307f * (part < 0.25f ? part : part < 0.75f ? 0.5f - part : part - 1.f);
  Floats series = splat(1.f / 6227020800.f);
  for (float term : {1.f / 39916800, 1.f / 362880, 1.f / 5040, 1.f / 120, 1.f / 6, 1.f})
    series = term - series * (angle * angle);
  return (x < 0.f ? -angle : angle) * series;
}

/// ln(1 + e^x), without overflow: max(x, 0) + 2 artanh(t / (2 + t)), with t = e^−|x|.
DET_INLINE Floats softplus(Floats x) {
  const Floats t = exponential(-absolute(x)), twice = t / (1.f + 0.5f * t), square = 0.25f * twice * twice;
  Floats series = splat(1.f / 13);
  for (float term : {1.f / 11, 1.f / 9, 1.f / 7, 1.f / 5, 1.f / 3, 1.f}) series = series * square + term;
  return maximum(x, Floats{}) + twice * series;
}

}  // namespace det
