// The cost of one warp's load or store, by the rules of the CUDA C++ Programming Guide.
#pragma once

#include <cstdint>

#include "cuda/emulation/counting/counts.h"
#include "cuda/emulation/threads.h"

namespace det::emulation {

struct Request {
  /// A bit for each lane that takes part.
  uint32_t lanes;
  /// Of each lane: 1, 2, 4, 8 or 16.
  uint32_t bytes;
  uintptr_t addresses[kWarpSize];

  void addSectors(Counts& counts) const;
  void addWavefronts(Counts& counts) const;
};

}  // namespace det::emulation
