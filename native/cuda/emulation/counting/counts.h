// What a launch would ask of a card's memories.
#pragma once

#include <cstdint>

namespace det::emulation {

/// A request is one load or store instruction of one warp.
struct Counts {
  const void* kernel;
  int64_t blocks, threadsOfBlock;
  /// The 32-byte sectors of global memory that each request touches, summed over requests. No cache is
  /// modelled.
  int64_t sectors;
  /// The same, if each request's distinct bytes were adjacent and aligned.
  int64_t leastSectors;
  /// The passes that shared memory's 32 banks make, and those that they would make without conflicts.
  int64_t wavefronts, leastWavefronts;
  /// The accesses to either memory by all threads, and by the thread that makes the most.
  int64_t accesses, longestThread;
};

/// The counter calls this after each launch. The program that links the counter defines it.
void report(const Counts& counts);

}  // namespace det::emulation
