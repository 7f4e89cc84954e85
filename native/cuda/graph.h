// A program's kernel calls, captured once and then launched as a whole. Calls that share no memory run side
// by side.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "cuda/device.h"
#include "cuda/handles.h"
#include "runtime/backend.h"

namespace det::gpu {

/// NCCL lets an all-reduce be captured only if all ranks capture it together and then launch those same
/// graphs. But each rank has programs for its own shapes, and captures them when it meets them. So
/// all-reduces stay outside, and each stretch of calls between them is a graph.
class Graph {
 public:
  struct Step {
    NamedKernel kernel;
    Call call;
    bool isCollective;
    /// Its part of the workspace.
    size_t workspaceOffset = 0, workspaceBytes = 0;
  };

  explicit Graph(std::vector<Step> steps) : steps_(std::move(steps)) {}

  /// Captures the calls, unless the last capture still holds. It throws if an operand is wrong.
  void prepare(Device& device);
  /// These two need a prepared graph. `time` runs the calls one after another, and waits for them.
  void launch(Device& device);
  void time(Device& device, double* milliseconds);

 private:
  /// A graph, or else one collective call.
  struct Stretch {
    Owned<cudaGraphExec_t> executable;
    Step* collective;
  };

  static void enqueue(Step& step, Device& device);
  void shareWorkspace(Device& device);
  /// `record(steps)` enqueues the calls of one graph.
  std::vector<Stretch> capture(Device& device, const std::function<void(std::span<Step>)>& record);
  static void recordSideBySide(std::span<Step> steps, Device& device);

  std::vector<Step> steps_;
  std::vector<Stretch> stretches_;
  /// The device's generation at the last capture.
  std::optional<int64_t> generation_;
};

}  // namespace det::gpu
