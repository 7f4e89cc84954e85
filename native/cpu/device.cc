#include "cpu/device.h"

#include <chrono>
#include <climits>

#include "runtime/call.h"

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace det {
namespace {

/// Kernels follow each other closely, so a thread polls for this long before it sleeps.
constexpr auto kPolling = std::chrono::microseconds(200);

/// Returns the first value of `word` that is not `old`.
int awaitChange(const std::atomic<int>& word, int old) {
  const auto deadline = std::chrono::steady_clock::now() + kPolling;
  while (word.load() == old) {
    if (std::chrono::steady_clock::now() > deadline) word.wait(old);
  }
  return word.load();
}

}  // namespace

void flushDenormals() {
#if defined(__x86_64__)
  _mm_setcsr(_mm_getcsr() | 0x8040);
#elif defined(__aarch64__)
  uint64_t control;
  asm volatile("mrs %0, fpcr" : "=r"(control));
  asm volatile("msr fpcr, %0" : : "r"(control | 1 << 24));
#endif
}

Device::Device(int threads) : scratch_(threads) {
  try {
    for (int thread = 1; thread < threads; ++thread) workers_.emplace_back([this, thread] { work(thread); });
  } catch (...) {
    stop();
    throw;
  }
}

Device::~Device() { stop(); }

void Device::stop() {
  stopping_ = true;
  ++generation_;
  generation_.notify_all();
  for (std::thread& worker : workers_) worker.join();
}

void Device::run(int64_t tasks, const void* body, Task task) {
  if (tasks <= 1 || workers_.empty()) {
    for (int64_t index = 0; index < tasks; ++index) task(body, index, 0);
    return;
  }
  require(tasks <= INT_MAX, "the work is too large");
  task_ = task;
  body_ = body;
  tasks_ = tasks;
  unfinished_ = int(tasks);
  unclaimed_ = tasks;
  ++generation_;
  generation_.notify_all();
  drain(0);
  // Only claimed tasks are waited for, so a worker that the system has not scheduled delays nothing.
  for (int left = unfinished_; left != 0;) left = awaitChange(unfinished_, left);
  if (failed_.exchange(false)) std::rethrow_exception(error_);
}

void Device::drain(int thread) {
  // A successful claim keeps `run` from returning, so the job's fields are stable while they are read.
  for (int64_t left; (left = unclaimed_.fetch_sub(1)) > 0;) {
    try {
      task_(body_, tasks_ - left, thread);
    } catch (...) {
      if (!failed_.exchange(true)) error_ = std::current_exception();
    }
    if (--unfinished_ == 0) unfinished_.notify_one();
  }
}

void Device::work(int thread) {
  flushDenormals();
  for (int seen = 0; seen = awaitChange(generation_, seen), !stopping_;) drain(thread);
}

}  // namespace det
