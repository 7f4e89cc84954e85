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
  /// arguments cross the bus into `arrived` on a stream of their own, and move into place when their turn
  /// comes.
  struct Transit {
    Block outgoing{Memory::pinned}, arrived{Memory::device}, returned{Memory::pinned};
    Owned<cudaEvent_t> uploaded = createEvent(), finished = createEvent();
    std::vector<DetCopy> downloads;
  };

  static constexpr int kTransits = 2;

  void send(Transit& transit, std::span<const DetCopy> uploads);

  Owned<cudaStream_t> stream_ = createStream(), uploadStream_ = createStream();
  Device device_;
  Transit transits_[kTransits];
  int64_t started_ = 0, finished_ = 0;
};

}  // namespace det::gpu
