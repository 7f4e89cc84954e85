// Walks a pixel's channels in blocks that fit the registers.
#pragma once

#include "kernels/lanes.h"
#include "kernels/unroll.h"

namespace det {

/// A number of lane groups, as a type, so that arrays of that many can live in registers.
template <int kGroups>
struct Groups {
  static constexpr int kCount = kGroups;
};

/// Calls `visit(Groups<n>{}, first, count)` for blocks that cover the channels from `begin` up to `end`. Each
/// of a block's n lane groups holds `count` channels, which is under kLanes only in a last, lone group. A
/// GPU thread owns exactly one block of kGroups.
template <int kGroups, class Visit>
DET_INLINE void forEachChannelBlock(Groups<kGroups> widest, int64_t begin, [[maybe_unused]] int64_t end,
                                    const Visit& visit) {
  if constexpr (kLanes == 1) {
    visit(widest, begin, kLanes);
  } else {
    for (; begin + kGroups * kLanes <= end; begin += kGroups * kLanes) visit(widest, begin, kLanes);
    for (; begin < end; begin += kLanes) visit(Groups<1>{}, begin, end - begin);
  }
}

}  // namespace det
