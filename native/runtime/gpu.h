// Runs programs through the CUDA plug-in.
#pragma once

#include <queue>

#include "runtime/program.h"

namespace det {

/// A stream of runs with the arena that they share. One thread at a time may use it.
class Gpu {
 public:
  /// Queues a run, which may overlap with one before it. The program and the run's arrays must last until its
  /// `finish`, which takes runs in order.
  void start(Program& program, const Run& run);
  bool canFinish() const;
  void finish();

 private:
  /// Gives every operand its address, growing the arena as needed.
  std::shared_ptr<GpuPlacement> place(const Program& program);

  GpuSession session_ = openGpuSession();
  GpuMemory arena_;
  int64_t arenaBytes_ = -1;
  /// Changes when the arena moves, which leaves earlier graphs pointing at freed memory.
  int64_t generation_ = 0;
  /// For each unfinished run, whether it has all-reduces.
  std::queue<bool> hasSums_;
};

}  // namespace det
