// Moves and scales words, each of which pairs two int16 values. These are the planar convolution's only
// processor-specific lines, and their plain C++ forms define what the instructions do.
#pragma once

#include <utility>

#include "cpu/convolution/numbers.h"
#include "kernels/epilogue.h"

namespace det::planar {

using convolution::Int16;

/// Some lanes, in the form that `loadOnly` takes.
#if DET_LANES == 16 && defined(__AVX512F__)
using LaneSet = __mmask16;
DET_INLINE LaneSet toLaneSet(Ints holds) { return _mm512_test_epi32_mask(__m512i(holds), __m512i(holds)); }
DET_INLINE Floats loadOnly(LaneSet lanes, const float* from) { return _mm512_maskz_loadu_ps(lanes, from); }
DET_INLINE Floats addOnly(LaneSet lanes, Floats sum, Floats term) {
  return _mm512_mask_add_ps(sum, lanes, sum, term);
}
#else
using LaneSet = Ints;
DET_INLINE LaneSet toLaneSet(Ints holds) { return holds; }
/// The other lanes are zero, but their memory must exist.
DET_INLINE Floats loadOnly(LaneSet lanes, const float* from) { return Floats(Ints(load(from)) & lanes); }
DET_INLINE Floats addOnly(LaneSet lanes, Floats sum, Floats term) { return sum + Floats(Ints(term) & lanes); }
#endif

/// Keeps a value in a register. GCC would otherwise load it again for each product.
DET_INLINE Floats held(Floats value) {
#if DET_LANES == 16 && defined(__AVX512F__) || DET_LANES == 8 && defined(__AVX2__)
  asm("" : "+v"(value));
#endif
  return value;
}

/// The value in the first lane that is not negative, or −1.
DET_INLINE int32_t firstNonNegative(Ints values) {
#if DET_LANES == 16 && defined(__AVX512F__)
  const __mmask16 holds = _mm512_cmpge_epi32_mask(__m512i(values), __m512i{});
  return Ints(_mm512_mask_compress_epi32(__m512i(splat(-1)), holds, __m512i(values)))[0];
#else
  for (int lane = 0; lane < kLanes; ++lane) {
    if (values[lane] >= 0) return values[lane];
  }
  return -1;
#endif
}

/// Lanes of `a` followed by `b`. Only the low bits of an index count.
DET_INLINE Floats pick(Floats a, Floats b, Ints indices) {
#if DET_LANES == 16 && defined(__AVX512F__)
  return _mm512_permutex2var_ps(a, __m512i(indices), b);
#elif DET_LANES == 8 && defined(__AVX2__)
  return _mm256_blendv_ps(_mm256_permutevar8x32_ps(a, __m256i(indices)),
                          _mm256_permutevar8x32_ps(b, __m256i(indices)), Floats(Words(indices) << 28));
#else
  int32_t both[2 * kLanes], picked[kLanes];
  store(both, Ints(a));
  store(both + kLanes, Ints(b));
  for (int lane = 0; lane < kLanes; ++lane) picked[lane] = both[indices[lane] & (2 * kLanes - 1)];
  return Floats(load(picked));
#endif
}

/// The lanes of `a` followed by `b`, from kFirst on.
template <int kFirst>
DET_INLINE Floats slide(Floats a, Floats b) {
#if DET_LANES == 16 && defined(__AVX512F__)
  return Floats(_mm512_maskz_alignr_epi32(0xffff, __m512i(b), __m512i(a), kFirst));
#else
  return [&]<int... kLane>(std::integer_sequence<int, kLane...>) {
    return __builtin_shufflevector(a, b, (kFirst + kLane)...);
  }(std::make_integer_sequence<int, kLanes>());
#endif
}

/// The first and the second value of each word, times 2¹⁶.
DET_INLINE Floats firstOfPair(Floats words) { return convert<Floats>(Ints(Words(words) << 16)); }
DET_INLINE Floats secondOfPair(Floats words) { return convert<Floats>(Ints(Words(words) & 0xffff0000)); }

/// Each int16 value times its factor over 2¹⁵, rounded.
DET_INLINE Floats scalePairs(Floats words, Words factors) {
#if DET_LANES == 16 && defined(__AVX512BW__)
  return Floats(_mm512_mulhrs_epi16(__m512i(words), __m512i(factors)));
#elif DET_LANES == 8 && defined(__AVX2__)
  return Floats(_mm256_mulhrs_epi16(__m256i(words), __m256i(factors)));
#else
  const auto half = [&](int shift) {
    return Words(((Ints(Words(words) << shift) >> 16) * (Ints(factors << shift) >> 16) + 0x4000) >> 15);
  };
  return Floats((half(16) & 0xffff) | half(0) << 16);
#endif
}

/// 1 / √x, to within 2⁻¹⁴ of its value.
DET_INLINE Floats inverseRoot(Floats x) {
#if DET_LANES == 16 && defined(__AVX512F__)
  return _mm512_maskz_rsqrt14_ps(0xffff, x);
#else
  return 1 / squareRoot(x);
#endif
}

/// SiLU to within 2·10⁻⁴ of its value, which is about what rounding it to 16 bits costs.
DET_INLINE Floats quickSilu(Floats x) {
#if DET_LANES == 16 && defined(__AVX512DQ__)
  const Floats exponent = x * -1.442695041f;
  const Floats part = _mm512_maskz_reduce_ps(0xffff, exponent, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC);
  const Floats power = ((0.07802452f * part + 0.22606716f) * part + 0.69583356f) * part + 0.99992522f;
  return x *
         Floats(_mm512_maskz_rcp14_ps(0xffff, 1.f + Floats(_mm512_maskz_scalef_ps(0xffff, power, exponent))));
#else
  return silu(x);
#endif
}

/// Calls `use(function)` with an activation's function of lanes.
template <class Use>
DET_INLINE void withFunction(Activation activation, const Use& use) {
  if (activation == Activation::none) return use([](Floats x) { return x; });
  if (activation == Activation::silu) return use([](Floats x) { return quickSilu(x); });
  withActivation(activation, use);
}

}  // namespace det::planar
