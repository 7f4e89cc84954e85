// Runs a grid on one host thread, with a fibre for each of a block's threads.
//
// The schedule is fixed, and as uneven as CUDA allows: a warp runs all the way to the next barrier before
// another starts, and blocks take their warps in alternating orders. So a missing barrier changes the result.
#pragma once

#include <cstddef>
#include <functional>

namespace det::emulation {

constexpr int kWarpSize = 32, kMaxThreads = 1024;

struct Index {
  unsigned x;

  Index(unsigned x = 1) : x(x) {}
};

struct Position {
  Index thread, block, grid;
};

/// Of the thread that is running.
extern Position position;

/// Ends the process, as a sanitizer would, for something that CUDA forbids or leaves undefined.
[[noreturn]] void fault(const char* what);

void runGrid(unsigned blocks, unsigned threads, size_t sharedBytes, const std::function<void()>& thread);

/// The block's shared memory. It starts as all ones, which is NaN as floats.
std::byte* sharedMemory();
size_t sharedBytes();

/// Notes that the thread has waited for earlier kernels, as some thread of every launch must.
void noteWait();

/// Waits for the block's threads that have not returned. Tells whether any of them voted yes.
bool meetBlock(bool vote);

/// Waits for the whole warp. Then `instruction` runs once, with every lane's `operands`.
using WarpInstruction = void (*)(void* const (&operands)[kWarpSize]);
void meetWarp(WarpInstruction instruction, void* operands);

}  // namespace det::emulation
