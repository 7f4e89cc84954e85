// The sums of some pixels' patches with one panel of a filter.
#pragma once

#include <span>

#include "cpu/quantized/filter.h"

namespace det::quantized {

/// A panel, and where the runs that it multiplies lie in a patch.
struct PanelProduct {
  std::span<const int64_t> runStarts;
  int64_t runBytes;
  const float *panel, *offsets;
  /// Each word of a whole panel moves `upcoming` on by `prefetchStep`, and prefetches from there.
  uintptr_t upcoming, prefetchStep;
};

/// Writes [kRows][kVectors] sums. Inlined beside the epilogue, GCC would keep them in memory throughout.
template <class Form, int kRows, int kVectors>
__attribute__((noinline)) void sumPatches(PanelProduct& product, const uint8_t* const* table, Ints* result) {
  Ints sums[kRows][kVectors];
  const uint8_t* patches[kRows];
  DET_UNROLL
  for (int row = 0; row < kRows; ++row) {
    patches[row] = table[row];
    DET_UNROLL
    for (int vector = 0; vector < kVectors; ++vector)
      sums[row][vector] = Ints(load(product.offsets + vector * kLanes));
  }
  const float* panel = product.panel;
  const int64_t* run = product.runStarts.data();
  uintptr_t upcoming = product.upcoming;
  do {
    int64_t at = *run;
    const int64_t end = at + product.runBytes;
    do {
      if constexpr (kVectors == Form::kVectors)
        __builtin_prefetch(reinterpret_cast<const void*>(upcoming += product.prefetchStep), 0, 2);
      Ints weights[kVectors];
      DET_UNROLL
      for (int vector = 0; vector < kVectors; ++vector, panel += kLanes) weights[vector] = Ints(load(panel));
      DET_UNROLL
      for (int row = 0; row < kRows; ++row) {
        const Ints values = broadcastWord(patches[row] + at);
        DET_UNROLL
        for (int vector = 0; vector < kVectors; ++vector)
          Form::multiplyAdd(sums[row][vector], values, weights[vector]);
      }
    } while ((at += kWordBytes) != end);
  } while (++run != product.runStarts.data() + product.runStarts.size());
  product.upcoming = upcoming;
  DET_UNROLL
  for (int index = 0; index < kRows * kVectors; ++index)
    result[index] = sums[index / kVectors][index % kVectors];
}

}  // namespace det::quantized
