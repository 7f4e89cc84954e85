// Memory that a thread's next task will touch. Reading and writing a map are short bursts between long
// products, which the processor does not foresee, so a product fetches a piece of this before each of its
// tiles.
#pragma once

#include "cpu/convolution/copy.h"

namespace det::planar {

class Upcoming {
 public:
  /// It is fetched in so many `steps`.
  explicit Upcoming(int64_t steps) : steps_(steps) {}

  void add(const float* begin, const float* end) {
    if (count_ < kMostRuns && begin < end)
      runs_[count_++] = {begin, 0, end - begin, roundUp(divideUp(end - begin, steps_), convolution::kLine)};
  }

  DET_INLINE void step() {
    for (Run& run : std::span(runs_, count_)) {
      const int64_t end = minimum(run.done + run.piece, run.size);
      for (int64_t at = run.done; at < end; at += convolution::kLine) convolution::prefetchFar(run.data, at);
      run.done = end;
    }
  }

 private:
  static constexpr size_t kMostRuns = 8;

  struct Run {
    const float* data;
    int64_t done, size, piece;
  };

  int64_t steps_;
  Run runs_[kMostRuns];
  size_t count_ = 0;
};

}  // namespace det::planar
