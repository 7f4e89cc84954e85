// A program's kernel calls, captured once and then launched as a whole.
#pragma once

#include <vector>

#include "cuda/device.h"
#include "cuda/handles.h"
#include "runtime/backend.h"

namespace det::gpu {

class Graph {
 public:
  struct Step {
    NamedKernel kernel;
    Call call;
  };

  explicit Graph(std::vector<Step> steps) : steps_(std::move(steps)) {}

  /// Captures the calls, unless the last capture still holds. It throws if an operand is wrong.
  void prepare(Device& device);
  /// These two need a prepared graph. `time` launches the calls one by one, and waits for them.
  void launch(Device& device) const;
  void time(Device& device, double* milliseconds);

 private:
  static void enqueue(Step& step, Device& device);
  void capture(Device& device);

  std::vector<Step> steps_;
  Owned<cudaGraphExec_t> executable_{nullptr, cudaGraphExecDestroy};
  int64_t generation_ = 0;
};

}  // namespace det::gpu
