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
/// of a block's n lane groups holds `count` channels, which is under kLanes only in a last, lone group.
template <class Visit>
DET_INLINE void forEachChannelBlock(int64_t begin, int64_t end, const Visit& visit) {
  constexpr int kGroupsAtOnce = 8, kBlock = kGroupsAtOnce * kLanes;
  if constexpr (kLanes > 1) {
    for (; begin + kBlock <= end; begin += kBlock) visit(Groups<kGroupsAtOnce>{}, begin, kLanes);
  }
  for (; begin < end; begin += kLanes) visit(Groups<1>{}, begin, end - begin);
}

}  // namespace det
