// The CPU as a device: a thread pool with scratch memory.
#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <exception>
#include <thread>
#include <vector>

#include "runtime/buffer.h"

namespace det {

class Device {
 public:
  /// `threads` counts the thread that calls `parallelFor`, which takes part in the work.
  explicit Device(int threads);
  ~Device();

  int threads() const { return int(scratch_.size()); }

  /// Calls `body(task, thread)` for each task below `tasks`, giving each thread an equal run of them, so that
  /// it finds the last kernel's results in its own cache. A thread that finishes helps the others. A result
  /// must not depend on which thread ran a task. Calls do not nest.
  template <class Body>
  void parallelFor(int64_t tasks, const Body& body) {
    run(tasks, &body,
        [](const void* body, int64_t task, int thread) { (*static_cast<const Body*>(body))(task, thread); });
  }

  /// One thread's own memory, aligned to 64 bytes, with arbitrary contents. The next call may move it.
  template <class T>
  T* scratch(int thread, size_t count) {
    return reinterpret_cast<T*>(scratch_[thread].reserve(count * sizeof(T)));
  }

  /// Like `scratch`, for data that lasts across the phases of one kernel.
  template <class T>
  T* workspace(size_t count) {
    return reinterpret_cast<T*>(workspace_.reserve(count * sizeof(T)));
  }

 private:
  using Task = void (*)(const void* body, int64_t task, int thread);

  /// One thread's run of tasks, which ends before `end`.
  struct alignas(64) Share {
    std::atomic<int64_t> unclaimed{0};
    int64_t end = 0;
  };

  void run(int64_t tasks, const void* body, Task task);
  void work(int thread);
  size_t firstShare(int thread) const;
  void drain(int thread);
  void stop();
  void steerWorkers();

  std::vector<std::thread> workers_;
  std::deque<Buffer> scratch_;
  std::vector<Share> shares_;
  std::vector<int> shareOfCore_;
  Buffer workspace_;
  int callerCore_ = -1;

  Task task_ = nullptr;
  const void* body_ = nullptr;
  std::exception_ptr error_;
  std::atomic<bool> failed_{false};
  std::atomic<bool> stopping_{false};
  alignas(64) std::atomic<int> unfinished_{0};
  alignas(64) std::atomic<int> generation_{0};
};

/// Makes the calling thread treat denormal floats as zero: they are many times slower, and decaying
/// optimiser state is full of them.
void flushDenormals();

}  // namespace det
