// Streams, events and graphs. Work runs only when something waits for it, so a forgotten wait shows.
#include "cuda/emulation/streams.h"

#include <cuda_runtime.h>

#include <chrono>
#include <deque>
#include <memory>
#include <optional>
#include <set>
#include <utility>
#include <vector>

using namespace det::emulation;
using Work = std::function<void()>;

struct EmulatedNode {
  Work work;
  std::vector<cudaGraphNode_t> predecessors;
  bool isOrdered = false;

  /// Appends the node's work, after that which it must follow.
  void order(std::vector<Work>& works) {
    if (std::exchange(isOrdered, true)) return;
    for (auto node = predecessors.rbegin(); node != predecessors.rend(); ++node) (*node)->order(works);
    works.push_back(work);
  }
};

struct EmulatedGraph {
  std::deque<EmulatedNode> nodes;
  /// The nodes that the next one will follow.
  std::vector<cudaGraphNode_t> last;
};

struct EmulatedExecutable {
  std::shared_ptr<const std::vector<Work>> works;
};

struct EmulatedStream {
  std::deque<Work> queue;
  std::unique_ptr<EmulatedGraph> capture;

  void runOne() {
    const Work work = std::move(queue.front());
    queue.pop_front();
    work();
  }
};

namespace {

/// One recording of an event. Waits keep to the one that was the latest when they were made.
struct Record {
  cudaStream_t stream;
  std::optional<std::chrono::steady_clock::time_point> reached;
  bool polled = false;

  void await() {
    while (!reached) stream->runOne();
  }
};

std::set<cudaStream_t> streams;

}  // namespace

struct EmulatedEvent {
  bool timed;
  std::shared_ptr<Record> record;
};

namespace det::emulation {

std::unique_lock<std::recursive_mutex> enterRuntime() {
  static std::recursive_mutex mutex;
  return std::unique_lock(mutex);
}

void forbidCapture() {
  for (const cudaStream_t stream : streams) {
    if (stream->capture) fault("a call that allocates or waits was made during a capture");
  }
}

cudaError_t enqueue(cudaStream_t stream, Work work) {
  const auto lock = enterRuntime();
  if (!streams.contains(stream)) fault("work was given to a stream that does not exist");
  if (EmulatedGraph* graph = stream->capture.get()) {
    graph->last = {&graph->nodes.emplace_back(std::move(work), graph->last)};
  } else {
    stream->queue.push_back(std::move(work));
  }
  return cudaSuccess;
}

}  // namespace det::emulation

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned) {
  const auto lock = enterRuntime();
  streams.insert(*stream = new EmulatedStream);
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  const auto lock = enterRuntime();
  if (stream->capture) forbidCapture();
  while (!stream->queue.empty()) stream->runOne();
  return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  const auto lock = enterRuntime();
  cudaStreamSynchronize(stream);
  streams.erase(stream);
  delete stream;
  return cudaSuccess;
}

cudaError_t cudaDeviceSynchronize() {
  const auto lock = enterRuntime();
  for (const cudaStream_t stream : streams) cudaStreamSynchronize(stream);
  return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  *event = new EmulatedEvent{flags != cudaEventDisableTiming, nullptr};
  return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  delete event;
  return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  event->record = std::make_shared<Record>(Record{stream, {}});
  return enqueue(stream, [record = event->record] { record->reached = std::chrono::steady_clock::now(); });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned) {
  return event->record ? enqueue(stream, [record = event->record] { record->await(); }) : cudaSuccess;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  const auto lock = enterRuntime();
  if (event->record) event->record->await();
  return cudaSuccess;
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  const auto lock = enterRuntime();
  if (event->record && !event->record->reached && !std::exchange(event->record->polled, true)) {
    return cudaErrorNotReady;
  }
  return cudaEventSynchronize(event);
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  if (!start->timed || !end->timed || !start->record || !end->record) return cudaErrorInvalidValue;
  if (!start->record->reached || !end->record->reached) return cudaErrorNotReady;
  *milliseconds =
      std::chrono::duration<float, std::milli>(*end->record->reached - *start->record->reached).count();
  return cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode) {
  const auto lock = enterRuntime();
  if (stream->capture) return cudaErrorInvalidValue;
  stream->capture = std::make_unique<EmulatedGraph>();
  return cudaSuccess;
}

cudaError_t cudaStreamUpdateCaptureDependencies(cudaStream_t stream, cudaGraphNode_t* nodes,
                                                const cudaGraphEdgeData*, size_t count, unsigned) {
  if (!stream->capture) return cudaErrorInvalidValue;
  stream->capture->last.assign(nodes, nodes + count);
  return cudaSuccess;
}

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream, cudaStreamCaptureStatus* status,
                                     unsigned long long*, cudaGraph_t*, const cudaGraphNode_t** nodes,
                                     const cudaGraphEdgeData**, size_t* count) {
  if (!stream->capture) return cudaErrorInvalidValue;
  *status = cudaStreamCaptureStatusActive;
  *nodes = stream->capture->last.data();
  *count = stream->capture->last.size();
  return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  const auto lock = enterRuntime();
  *graph = stream->capture.release();
  return *graph ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph,
                                          unsigned long long) {
  // The last nodes run as early as their edges allow, so that a missing edge changes the result.
  const auto works = std::make_shared<std::vector<Work>>();
  for (auto node = graph->nodes.rbegin(); node != graph->nodes.rend(); ++node) node->order(*works);
  *executable = new EmulatedExecutable{works};
  return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  return enqueue(stream, [works = executable->works] {
    for (const Work& work : *works) work();
  });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  delete graph;
  return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  delete executable;
  return cudaSuccess;
}
