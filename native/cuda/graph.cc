#include "cuda/graph.h"

#include <cstdlib>

#include "cuda/dependencies.h"

namespace det::gpu {
namespace {

constexpr size_t kWorkspaceAlignment = 256;
/// The workspace has up to this much beyond the largest call's part, so that several calls can have theirs at
/// once.
constexpr size_t kSpareWorkspace = 128 << 20;

Owned<cudaGraphExec_t> instantiate(Device& device, const std::function<void()>& record) {
  const auto lock = excludeCaptures();
  check(cudaStreamBeginCapture(device.stream, cudaStreamCaptureModeThreadLocal));
  std::exception_ptr failure;
  try {
    record();
  } catch (...) {
    failure = std::current_exception();
  }
  device.startsEarly = false;
  // A capture must be ended even if it failed, or the stream stays unusable.
  cudaGraph_t graph = nullptr;
  const cudaError_t status = cudaStreamEndCapture(device.stream, &graph);
  const Owned<cudaGraph_t> captured(graph, cudaGraphDestroy);
  if (failure) {
    cudaGetLastError();
    std::rethrow_exception(failure);
  }
  check(status);
  cudaGraphExec_t executable = nullptr;
  check(cudaGraphInstantiateWithFlags(&executable, graph, 0));
  return {executable, cudaGraphExecDestroy};
}

}  // namespace

void Graph::enqueue(Step& step, Device& device) {
  step.call.device = &device;
  device.workspaceOffset = step.workspaceOffset;
  try {
    step.kernel.run(step.call);
  } catch (const std::exception& error) {
    throw std::runtime_error(std::string(step.kernel.name) + ": " + error.what());
  }
}

/// The calls take their parts in turn, and start again at the front when the room is used up.
void Graph::shareWorkspace(Device& device) {
  size_t largest = 0;
  for (Step& step : steps_) {
    step.workspaceBytes = device.rehearse([&] { enqueue(step, device); });
    largest = std::max(largest, step.workspaceBytes);
  }
  size_t next = 0, used = 1;
  for (Step& step : steps_) {
    if (step.workspaceBytes == 0) continue;
    step.workspaceOffset = next + step.workspaceBytes > largest + kSpareWorkspace ? 0 : next;
    const size_t end = step.workspaceOffset + step.workspaceBytes;
    used = std::max(used, end);
    next = (end + kWorkspaceAlignment - 1) / kWorkspaceAlignment * kWorkspaceAlignment;
  }
  device.reserveWorkspace(used);
}

std::vector<Graph::Stretch> Graph::capture(Device& device,
                                           const std::function<void(std::span<Step>)>& record) {
  std::vector<Stretch> stretches;
  for (auto first = steps_.begin(); first != steps_.end();) {
    const auto end = std::ranges::find(first, steps_.end(), true, &Step::isCollective);
    if (end == first) {
      stretches.push_back({{nullptr, cudaGraphExecDestroy}, &*first++});
    } else {
      stretches.push_back({instantiate(device, [&] { record({first, end}); }), nullptr});
      first = end;
    }
  }
  return stretches;
}

void Graph::recordSideBySide(std::span<Step> steps, Device& device) {
  device.startsEarly = device.architecture >= 90;
  Dependencies dependencies;
  // The nodes that each call ends with. One that launches nothing passes on those that it follows.
  std::vector<std::vector<cudaGraphNode_t>> ends;
  for (Step& step : steps) {
    device.workspaceOffset = step.workspaceOffset;
    std::vector<Access> accesses{{device.workspace(0), step.workspaceBytes, true}};
    for (const Operand& input : step.call.inputs) {
      // A ragged input has no size, and nothing in a graph writes it.
      if (input.present && input.size() > 0) accesses.push_back({input.data, size_t(input.bytes()), false});
    }
    for (const Operand& output : step.call.outputs)
      accesses.push_back({output.data, size_t(output.bytes()), true});
    std::vector<cudaGraphNode_t> nodes;
    for (const int earlier : dependencies.add(accesses)) {
      for (const cudaGraphNode_t node : ends[earlier]) {
        if (std::ranges::find(nodes, node) == nodes.end()) nodes.push_back(node);
      }
    }
    check(cudaStreamUpdateCaptureDependencies(device.stream, nodes.data(), nullptr, nodes.size(),
                                              cudaStreamSetCaptureDependencies));
    enqueue(step, device);
    cudaStreamCaptureStatus status;
    const cudaGraphNode_t* last = nullptr;
    const cudaGraphEdgeData* edges = nullptr;
    size_t count = 0;
    check(cudaStreamGetCaptureInfo(device.stream, &status, nullptr, nullptr, &last, &edges, &count));
    ends.emplace_back(last, last + count);
  }
}

void Graph::prepare(Device& device) {
  if (generation_ == device.generation()) return;
  generation_.reset();
  stretches_.clear();
  shareWorkspace(device);
  stretches_ = capture(device, [&](std::span<Step> steps) { recordSideBySide(steps, device); });
  generation_ = device.generation();
}

void Graph::launch(Device& device) {
  for (const auto& [executable, collective] : stretches_) {
    collective ? enqueue(*collective, device) : check(cudaGraphLaunch(executable.get(), device.stream));
  }
}

/// The marks are part of the graphs, so that the times leave out the host's work of launching.
void Graph::time(Device& device, double* milliseconds) {
  std::vector<Owned<cudaEvent_t>> marks;
  for (size_t index = 0; index <= steps_.size(); ++index) marks.push_back(createEvent(cudaEventDefault));
  const auto markEnd = [&](const Step& step, unsigned flags) {
    check(cudaEventRecordWithFlags(marks[&step - steps_.data() + 1].get(), device.stream, flags));
  };
  const std::vector<Stretch> stretches = capture(device, [&](std::span<Step> steps) {
    if (steps.data() == steps_.data()) {
      check(cudaEventRecordWithFlags(marks[0].get(), device.stream, cudaEventRecordExternal));
    }
    for (Step& step : steps) enqueue(step, device), markEnd(step, cudaEventRecordExternal);
  });
  if (!steps_.empty() && steps_[0].isCollective) check(cudaEventRecord(marks[0].get(), device.stream));
  for (const auto& [executable, collective] : stretches) {
    collective ? (enqueue(*collective, device), markEnd(*collective, cudaEventRecordDefault))
               : check(cudaGraphLaunch(executable.get(), device.stream));
  }
  check(cudaStreamSynchronize(device.stream));
  for (size_t index = 0; index < steps_.size(); ++index) {
    float elapsed = 0;
    check(cudaEventElapsedTime(&elapsed, marks[index].get(), marks[index + 1].get()));
    milliseconds[index] = elapsed;
  }
}

}  // namespace det::gpu
