// Turns the storage type and the width of accesses, which are known only at run time, into constants.
#pragma once

#include <type_traits>

#include "kernels/stored.h"

namespace det {

/// Calls `use(stored)` in a branch for each type. Several reads in one branch are under way together, where a
/// branch around each would wait for one after the other.
template <class Byte, class Use>
DET_INLINE void withType(const Stored<Byte>& stored, const Use& use) {
  if (stored.dtype == DType::bf16) {
    use(Stored<Byte>{stored.data, DType::bf16});
  } else if (stored.dtype == DType::f16) {
    use(Stored<Byte>{stored.data, DType::f16});
  } else {
    use(Stored<Byte>{stored.data, DType::f32});
  }
}

/// Calls `use(width)` with kWidest as a type if that divides `count`, and else with 1.
template <int kWidest, class Use>
void withWidth(int64_t count, const Use& use) {
  count % kWidest == 0 ? use(std::integral_constant<int, kWidest>{}) : use(std::integral_constant<int, 1>{});
}

}  // namespace det
