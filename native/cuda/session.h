// Runs graphs one after another, and brings in the next one's arguments meanwhile.
#pragma once

#include <span>

#include "cuda/graph.h"
#include "cuda/table.h"

namespace det::gpu {

/// table.h documents these functions.
class Session {
 public:
  Session();

  void upload(std::span<const DetCopy> copies);
  void download(DetCopy copy);
  void start(Graph& graph, DetRun run);
  bool canFinish() const;
  void finish();

 private:
  /// A run's data on its way. A graph's addresses are fixed, and the run before may still be using them. So
  /// arguments cross the bus into `arrived` on a stream of their own. It starts with a copy of the argument
  /// block, which moves into place when its turn comes. Ragged bytes follow, and are read where they are.
  struct Transit {
    Block outgoing{Memory::pinned}, arrived{Memory::device}, returned{Memory::pinned};
    Owned<cudaEvent_t> uploaded = createEvent(), finished = createEvent();
    /// The caller's arrays, and where each one's bytes arrive in `returned`.
    std::vector<DetCopy> results, staged;
  };

  static constexpr int kTransits = 2;

  void send(Transit& transit, const DetRun& run);
  static void stageResults(Transit& transit, const DetRun& run);

  Owned<cudaStream_t> stream_ = createStream(), uploadStream_ = createStream();
  Device device_;
  Transit transits_[kTransits];
  int64_t started_ = 0, finished_ = 0;
  /// Whether the last `start` failed after it had queued work, which may still read its transit.
  bool wasInterrupted_ = false;
};

}  // namespace det::gpu
