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

/// Visits blocks of kGroups full lane groups while they fit, and then narrower ones. Gives where they end.
template <int kGroups, class Visit>
DET_INLINE int64_t forEachFullBlock(int64_t begin, int64_t end, const Visit& visit) {
  for (; begin + kGroups * kLanes <= end; begin += kGroups * kLanes) visit(Groups<kGroups>{}, begin, kLanes);
  if constexpr (kGroups > 1) {
    if (begin + kLanes <= end) return forEachFullBlock<kGroups / 2>(begin, end, visit);
  }
  return begin;
}

/// Calls `visit(Groups<n>{}, first, count)` for blocks that cover the channels from `begin` up to `end`. Each
/// of a block's n lane groups holds `count` channels, which is under kLanes only in a last, lone group. A
/// GPU thread owns exactly one block of kGroups.
template <int kGroups, class Visit>
DET_INLINE void forEachChannelBlock(Groups<kGroups>, int64_t begin, [[maybe_unused]] int64_t end,
                                    const Visit& visit) {
  if constexpr (kLanes == 1) {
    visit(Groups<kGroups>{}, begin, kLanes);
  } else {
    if (begin + kLanes <= end) begin = forEachFullBlock<kGroups>(begin, end, visit);
    if (begin < end) visit(Groups<1>{}, begin, end - begin);
  }
}

}  // namespace det
