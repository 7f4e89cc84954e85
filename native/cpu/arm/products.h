// The products in Arm's NEON instructions. Those of a broadcast word read only its first lane, so that it is
// loaded as a scalar: a real broadcast would take a turn of a vector unit.
//
// They are volatile assembly because Clang would otherwise interleave the words of a tile, and spill its
// sums.
#pragma once

#include "kernels/lanes.h"
#include "kernels/unroll.h"

namespace det::arm {

/// Lane by lane.
DET_INLINE void multiplyAdd(Floats& sums, Floats a, Floats b) {
  asm volatile("fmla %0.4s, %1.4s, %2.4s" : "+w"(sums) : "w"(a), "w"(b));
}

template <int kVectors>
DET_INLINE void multiplyRow(Floats (&sums)[kVectors], Floats word, const Floats (&columns)[kVectors]) {
  DET_UNROLL
  for (int vector = 0; vector < kVectors; ++vector)
    asm volatile("fmla %0.4s, %1.4s, %2.s[0]" : "+w"(sums[vector]) : "w"(columns[vector]), "w"(word[0]));
}

/// Adds to each lane the products of its two int16 values with those of `word`.
///
/// NEON's widening products do not add neighbours, so a column's first and second values are moved apart. The
/// compiler does that once for all rows of a tile.
template <int kVectors>
DET_INLINE void multiplyRow(Ints (&sums)[kVectors], Floats word, const Floats (&columns)[kVectors]) {
  DET_UNROLL
  for (int vector = 0; vector < kVectors; ++vector) {
    const int16x8_t mixed = int16x8_t(columns[vector]);
    const int16x8_t apart = __builtin_shufflevector(mixed, mixed, 0, 2, 4, 6, 1, 3, 5, 7);
    // Only the first 16 registers can give a 16-bit lane.
    asm volatile("smlal %0.4s, %1.4h, %2.h[0]\n\tsmlal2 %0.4s, %1.8h, %2.h[1]"
                 : "+&w"(sums[vector])
                 : "w"(apart), "x"(Floats{word[0]}));
  }
}

#ifdef DET_ARM_DOTS
/// Adds to each lane the products of its four signed bytes with those of `word`.
DET_INLINE void multiplyBytes(Ints& sums, Ints word, Ints columns) {
  asm volatile("sdot %0.4s, %1.16b, %2.4b[0]" : "+w"(sums) : "w"(columns), "w"(Floats(word)[0]));
}
#endif

/// Rounds to the nearest whole number from 0 to 255. Each step saturates, and NaN gives 0.
DET_INLINE uint8x16_t toBytes(Floats a, Floats b, Floats c, Floats d) {
  const auto toShorts = [](Floats low, Floats high) {
    return vqmovn_high_u32(vqmovn_u32(vcvtnq_u32_f32(low)), vcvtnq_u32_f32(high));
  };
  return vqmovn_high_u16(vqmovn_u16(toShorts(a, b)), toShorts(c, d));
}

/// Reads four bytes.
DET_INLINE Floats loadBytes(const uint8_t* from) {
  uint32_t word;
  memcpy(&word, from, sizeof word);
  return vcvtq_f32_u32(vmovl_u16(vget_low_u16(vmovl_u8(vcreate_u8(word)))));
}

}  // namespace det::arm
