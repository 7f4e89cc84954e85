// The native thread on which programs run, one after another.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <thread>

#include "cpu/device.h"
#include "runtime/gpu.h"
#include "runtime/system.h"

namespace det {

/// Jobs run in the order of submission, which is all the locking that buffers and the shared arena need.
class Executor {
 public:
  /// Called on the executor's thread when a job has ended, with its error if it failed.
  using Done = std::function<void(std::optional<std::string>)>;

  Executor() : thread_(system::startThread([this] { serve(); })) {}
  /// Waits for the running kernel, and drops the jobs that have not started.
  ~Executor();

  void run(std::shared_ptr<Program> program, Run run, int threads, Done done);
  void write(std::shared_ptr<Storage> buffer, Bytes from, Done done);
  void read(std::shared_ptr<Storage> buffer, Bytes to, Done done);
  /// Any other work for a pool of `threads` threads.
  void compute(std::function<void(Device&)> work, int threads, Done done);

 private:
  struct Job {
    std::function<void()> work;
    Done done;
    /// Whether `work` only starts the job on the GPU.
    bool onGpu = false;
  };

  Device& device(int threads) { return devices_.try_emplace(threads, threads).first->second; }
  void submit(Job job);
  void serve();
  void finishOnGpu();

  Buffer arena_;
  std::map<int, Device> devices_;
  std::optional<Gpu> gpu_;
  /// The job that the GPU is working on. The next may start meanwhile, which hides its upload.
  std::optional<Job> onGpu_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Job> jobs_;
  std::atomic<bool> stopping_{false};
  std::thread thread_;
};

}  // namespace det
