// The arithmetic of 8-bit values. These are the quantized convolution's only processor-specific lines, and
// their plain C++ forms define what the instructions do.
#pragma once

#include "kernels/activations.h"
#include "kernels/unroll.h"

#if DET_LANES == 8 && defined(__AVX2__)
#include <cpuid.h>
#elif defined(DET_NEON)
#include "cpu/arm/products.h"
#endif

namespace det::quantized {

/// The bytes in a word, which one lane multiplies at once.
constexpr int kWordBytes = 4;

/// Whether the path has instructions for 8-bit products, and what they take off each value. Arm's take only
/// signed bytes, so there a gathered line has its top bits flipped, and a filter's offsets make up for that.
#ifdef DET_ARM_DOTS
constexpr bool kHasDots = true;
constexpr uint8_t kValueBias = 128;
#else
constexpr bool kHasDots = kLanes >= 8;
constexpr uint8_t kValueBias = 0;
#endif

/// `multiplyAdd` adds to each lane the products of four unsigned `values` and four signed `weights`. A tile
/// of sums has `rows(vectors)` pixels and up to kVectors vectors of filters.
struct Dots {
#if DET_LANES == 16 || defined(__aarch64__)
  static constexpr int kVectors = 4;
  static constexpr int rows(int vectors) { return vectors == 4 ? 6 : 8; }
#else
  static constexpr int kVectors = 2;
  static constexpr int rows(int) { return 4; }
#endif

  static DET_INLINE void multiplyAdd(Ints& sums, Ints values, Ints weights) {
#if DET_LANES == 16 && defined(__AVX512VNNI__)
    asm("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(values), "v"(weights));
#elif DET_LANES == 8 && defined(__AVX2__)
    // The sum of a pair saturates at 16 bits, which the limit on a filter's pairs rules out.
    const __m256i pairs = _mm256_maddubs_epi16(__m256i(values), __m256i(weights));
    sums += Ints(_mm256_madd_epi16(pairs, _mm256_set1_epi16(1)));
    asm("" : "+x"(sums));
#elif defined(DET_ARM_DOTS)
    arm::multiplyBytes(sums, values, weights);
#else
    for (int shift = 0; shift < 32; shift += 8)
      sums += (values >> shift & 0xff) * (Ints(Words(weights) << (24 - shift)) >> 24);
#endif
  }
};

#if DET_LANES == 8 && defined(__AVX2__)
/// For processors with AVX-VNNI but no AVX-512. It gives the same sums in a third of the instructions.
struct VnniDots {
  static constexpr int kVectors = Dots::kVectors;
  static constexpr int rows(int vectors) { return vectors == 2 ? 6 : 8; }

  static DET_INLINE void multiplyAdd(Ints& sums, Ints values, Ints weights) {
    asm("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sums) : "x"(values), "x"(weights));
  }

  static bool isUsable() {
    unsigned a, b, c, d;
    static const bool usable = __get_cpuid_count(7, 1, &a, &b, &c, &d) && a & bit_AVXVNNI;
    return usable;
  }
};
#endif

/// Calls `use(dots)` with the fastest form that the processor has.
template <class Use>
void withDots(const Use& use) {
#if DET_LANES == 8 && defined(__AVX2__)
  if (VnniDots::isUsable()) return use(VnniDots{});
#endif
  use(Dots{});
}

/// The word at `bytes`, in every lane.
DET_INLINE Ints broadcastWord(const uint8_t* bytes) {
  int32_t word;
  memcpy(&word, bytes, sizeof word);
  return splat(word);
}

/// Reads `count` bytes, at most kLanes.
DET_INLINE Floats loadBytes(const uint8_t* from, int64_t count = kLanes) {
  uint8_t bytes[kLanes] = {};
  if (__builtin_expect(count < kLanes, 0))
    from = static_cast<const uint8_t*>(memcpy(bytes, from, maximum<int64_t>(count, 0)));
#if DET_LANES == 16 && defined(__AVX512F__)
  return convert<Floats>(
      Ints(_mm512_maskz_cvtepu8_epi32(0xffff, _mm_loadu_si128(reinterpret_cast<const __m128i*>(from)))));
#elif DET_LANES == 8 && defined(__AVX2__)
  return convert<Floats>(Ints(_mm256_cvtepu8_epi32(_mm_loadl_epi64(reinterpret_cast<const __m128i*>(from)))));
#elif defined(DET_NEON)
  return arm::loadBytes(from);
#else
  Floats values;
  for (int lane = 0; lane < kLanes; ++lane) values[lane] = from[lane];
  return values;
#endif
}

/// The bytes of four vectors, in their order.
using Bytes = uint8_t __attribute__((vector_size(4 * kLanes)));

/// Rounds to the nearest whole number from 0 to 255. NaN gives 0.
DET_INLINE Bytes toBytes(Floats a, Floats b, Floats c, Floats d) {
  // A float past the integers' range would convert to the lowest.
  [[maybe_unused]] const auto bounded = [](Floats value) { return minimum(value, splat(255.f)); };
#if DET_LANES == 16 && defined(__AVX512BW__)
  const auto round = [&](Floats value) { return _mm512_maskz_cvtps_epi32(0xffff, bounded(value)); };
  const __m512i mixed =
      _mm512_packus_epi16(_mm512_packs_epi32(round(a), round(b)), _mm512_packs_epi32(round(c), round(d)));
  const Ints order{0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15};
  return Bytes(_mm512_maskz_permutexvar_epi32(0xffff, __m512i(order), mixed));
#elif DET_LANES == 8 && defined(__AVX2__)
  const auto round = [&](Floats value) { return _mm256_cvtps_epi32(bounded(value)); };
  const __m256i mixed =
      _mm256_packus_epi16(_mm256_packs_epi32(round(a), round(b)), _mm256_packs_epi32(round(c), round(d)));
  return Bytes(_mm256_permutevar8x32_epi32(mixed, __m256i(Ints{0, 4, 1, 5, 2, 6, 3, 7})));
#elif defined(DET_NEON)
  return arm::toBytes(a, b, c, d);
#else
  const Floats all[] = {bounded(a), bounded(b), bounded(c), bounded(d)};
  Bytes bytes;
  for (int at = 0; at < 4 * kLanes; ++at) {
    const float value = all[at / kLanes][at % kLanes];
    bytes[at] = value > 0 ? uint8_t(std::lrint(value)) : 0;
  }
  return bytes;
#endif
}

/// SiLU to within 0.002 of its value, which is less than a step of 8 bits.
DET_INLINE Floats coarseSilu(Floats x) {
#if DET_LANES == 16 && defined(__AVX512DQ__)
  const Floats exponent = x * -1.442695041f;
  const Floats part = _mm512_maskz_reduce_ps(0xffff, exponent, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC);
  const Floats power = (0.33718944f * part + 0.65763628f) * part + 1.00172476f;
  return x *
         Floats(_mm512_maskz_rcp14_ps(0xffff, 1.f + Floats(_mm512_maskz_scalef_ps(0xffff, power, exponent))));
#else
  return silu(x);
#endif
}

}  // namespace det::quantized
