// The lane types that kernel bodies compute with: DET_LANES channels on the CPU, and one on CUDA.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>

#include "kernels/unroll.h"

#if DET_LANES > 1 && (defined(__AVX2__) || defined(__AVX512F__))
#include <immintrin.h>
#elif DET_LANES == 4 && defined(__aarch64__)
#include <arm_neon.h>
#define DET_NEON
#endif

#ifdef __CUDACC__
#define DET_BODY __host__ __device__
#else
#define DET_BODY
#endif
#define DET_INLINE DET_BODY inline __attribute__((always_inline))

namespace det {

constexpr int kLanes = DET_LANES;

#if DET_LANES == 1
using Floats = float;
using Ints = int32_t;
using Words = uint32_t;
#else
using Floats = float __attribute__((vector_size(4 * kLanes)));
using Ints = int32_t __attribute__((vector_size(4 * kLanes)));
using Words = uint32_t __attribute__((vector_size(4 * kLanes)));
#endif

template <class T>
DET_INLINE T minimum(T a, T b) {
  return b < a ? b : a;
}

template <class T>
DET_INLINE T maximum(T a, T b) {
  return a < b ? b : a;
}

#if DET_LANES == 8 && defined(__AVX2__)
// GCC would compare and blend. With their operands in this order, these give the same bits.
DET_INLINE Floats minimum(Floats a, Floats b) { return _mm256_min_ps(b, a); }
DET_INLINE Floats maximum(Floats a, Floats b) { return _mm256_max_ps(b, a); }
#elif DET_LANES == 16 && defined(__AVX512F__)
DET_INLINE Floats minimum(Floats a, Floats b) { return _mm512_maskz_min_ps(0xffff, b, a); }
DET_INLINE Floats maximum(Floats a, Floats b) { return _mm512_maskz_max_ps(0xffff, b, a); }
#endif

template <class T>
DET_INLINE T clamp(T value, T low, T high) {
  return minimum(maximum(value, low), high);
}

DET_INLINE constexpr int64_t divideUp(int64_t a, int64_t b) { return (a + b - 1) / b; }
DET_INLINE constexpr int64_t roundUp(int64_t a, int64_t b) { return divideUp(a, b) * b; }

template <class To, class From>
DET_INLINE To bitCast(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

/// Converts each lane's value; floats become integers by truncation.
template <class To, class From>
DET_INLINE To convert(From from) {
#if DET_LANES == 1
  return To(from);
#else
  return __builtin_convertvector(from, To);
#endif
}

DET_INLINE Floats splat(float value) { return value - Floats{}; }
DET_INLINE Ints splat(int32_t value) { return value + Ints{}; }

/// Like `splat`, for bits that may really be an integer, which float arithmetic would change.
DET_INLINE Floats splatBits(float bits) { return bitCast<Floats>(splat(bitCast<int32_t>(bits))); }

/// 0, 1, 2, …
DET_INLINE Ints laneIndices() {
  int32_t indices[kLanes];
  for (int lane = 0; lane < kLanes; ++lane) indices[lane] = lane;
  Ints lanes;
  memcpy(&lanes, indices, sizeof lanes);
  return lanes;
}

#if DET_LANES == 1

// nvcc would turn a memcpy into four accesses of one byte.
template <class T>
DET_INLINE T load(const T* from, int64_t count = kLanes) {
  return count > 0 ? *from : T{};
}

template <class T>
DET_INLINE void store(T* to, T lanes, int64_t count = kLanes) {
  if (count > 0) *to = lanes;
}

#else

/// Reads `count` values, at most kLanes, from any alignment. The other lanes are zero.
DET_INLINE Floats load(const float* from, int64_t count = kLanes) {
  Floats lanes{};
  if (__builtin_expect(count >= kLanes, 1)) {
    memcpy(&lanes, from, sizeof lanes);
    return lanes;
  }
#if DET_LANES == 16 && defined(__AVX512F__)
  lanes = _mm512_maskz_loadu_ps(__mmask16((1u << count) - 1), from);
#elif DET_LANES == 8 && defined(__AVX2__)
  lanes = _mm256_maskload_ps(from, __m256i(laneIndices() < int32_t(count)));
#elif defined(DET_NEON)
  DET_UNROLL
  for (int lane = 0; lane < kLanes - 1; ++lane) {
    float value = 0;
    if (lane < count) memcpy(&value, from + lane, 4);
    lanes[lane] = value;
  }
#else
  float some[kLanes] = {};
  for (int lane = 0; lane < count; ++lane) memcpy(some + lane, from + lane, 4);
  memcpy(&lanes, some, sizeof lanes);
#endif
  return lanes;
}

/// Writes the first `count` lanes, at most kLanes, to any alignment.
DET_INLINE void store(float* to, Floats lanes, int64_t count = kLanes) {
  if (__builtin_expect(count >= kLanes, 1)) {
    memcpy(to, &lanes, sizeof lanes);
    return;
  }
#if DET_LANES == 16 && defined(__AVX512F__)
  _mm512_mask_storeu_ps(to, __mmask16((1u << count) - 1), lanes);
#elif DET_LANES == 8 && defined(__AVX2__)
  // A masked store takes dozens of cycles on AMD's processors.
  __m128 rest = _mm256_castps256_ps128(lanes);
  if (count >= 4) _mm_storeu_ps(to, rest), rest = _mm256_extractf128_ps(lanes, 1), to += 4, count -= 4;
  if (count >= 2) memcpy(to, &rest, 8), rest = _mm_movehl_ps(rest, rest), to += 2, count -= 2;
  if (count >= 1) memcpy(to, &rest, 4);
#elif defined(DET_NEON)
  DET_UNROLL
  for (int lane = 0; lane < kLanes - 1; ++lane) {
    const float value = lanes[lane];
    if (lane < count) memcpy(to + lane, &value, 4);
  }
#else
  float some[kLanes];
  memcpy(some, &lanes, sizeof lanes);
  for (int lane = 0; lane < count; ++lane) memcpy(to + lane, some + lane, 4);
#endif
}

DET_INLINE Ints load(const int32_t* from, int64_t count = kLanes) {
  return bitCast<Ints>(load(reinterpret_cast<const float*>(from), count));
}

DET_INLINE void store(int32_t* to, Ints lanes, int64_t count = kLanes) {
  store(reinterpret_cast<float*>(to), bitCast<Floats>(lanes), count);
}

#endif

/// Takes a cache line from whichever core wrote it last, ahead of a store. Between cores that share no cache,
/// that takes hundreds of nanoseconds. The address need not be valid.
DET_INLINE void prefetchToWrite([[maybe_unused]] const void* base, [[maybe_unused]] int64_t floats) {
#if DET_LANES > 1
  __builtin_prefetch(reinterpret_cast<const void*>(uintptr_t(base) + floats * sizeof(float)), 1);
#endif
}

/// Whether a comparison holds in some lane.
template <class Mask>
DET_INLINE bool any(Mask mask) {
#if DET_LANES == 1
  return mask;
#elif DET_LANES == 8 && defined(__AVX2__)
  return _mm256_movemask_ps(__m256(mask)) != 0;
#elif DET_LANES == 16 && defined(__AVX512F__)
  return _mm512_test_epi32_mask(__m512i(mask), __m512i(mask)) != 0;
#elif defined(DET_NEON)
  return vmaxvq_u32(Words(mask)) != 0;
#else
  int32_t some = 0;
  for (int lane = 0; lane < kLanes; ++lane) some |= mask[lane];
  return some != 0;
#endif
}

/// The largest lane.
DET_INLINE float largest(Floats lanes) {
  float values[kLanes];
  store(values, lanes);
  for (int lane = 1; lane < kLanes; ++lane) values[0] = maximum(values[0], values[lane]);
  return values[0];
}

/// The lowest of `indices` among the lanes in which a comparison holds.
template <class Mask>
DET_INLINE int32_t lowestWhere(Mask holds, Ints indices) {
  int32_t values[kLanes], lowest = INT32_MAX;
  store(values, holds ? indices : splat(INT32_MAX));
  for (const int32_t value : values) lowest = minimum(lowest, value);
  return lowest;
}

/// The lanes' sum, in a fixed order.
DET_INLINE float total(Floats lanes) {
  float values[kLanes];
  store(values, lanes);
  for (int half = kLanes / 2; half > 0; half /= 2) {
    for (int lane = 0; lane < half; ++lane) values[lane] += values[lane + half];
  }
  return values[0];
}

}  // namespace det
