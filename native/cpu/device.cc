#include "cpu/device.h"

#include <chrono>
#include <climits>
#include <utility>

#include "runtime/call.h"
#include "runtime/system.h"

#ifdef __linux__
#include <pthread.h>
#include <sched.h>
#endif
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
    if (std::chrono::steady_clock::now() > deadline) system::sleepWhile(word, old);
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

Device::Device(int threads) : scratch_(threads), shares_(threads) {
#ifdef __linux__
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0 && CPU_COUNT(&cores) == threads) {
    for (int core = 0, share = 0; share < threads; share += bool(CPU_ISSET(core, &cores)), ++core)
      shareOfCore_.push_back(share);
  }
#endif
  workers_.reserve(threads);
  try {
    for (int thread = 1; thread < threads; ++thread)
      workers_.push_back(system::startThread([this, thread] { work(thread); }));
  } catch (...) {
    stop();
    throw;
  }
}

Device::~Device() { stop(); }

void Device::stop() {
  stopping_ = true;
  ++generation_;
  system::wakeAll(generation_);
  for (std::thread& worker : workers_) worker.join();
}

// Unless another core is idle at that instant, Linux wakes a thread on the core of the thread that woke it. A
// small model's whole run can pass before it moves one of them, so the workers are kept off the caller's
// core.
void Device::steerWorkers() {
#ifdef __linux__
  const int core = sched_getcpu();
  if (std::exchange(callerCore_, core) == core || core < 0) return;
  cpu_set_t others;
  if (sched_getaffinity(0, sizeof others, &others) != 0 || CPU_COUNT(&others) < threads()) return;
  CPU_CLR(core, &others);
  for (std::thread& worker : workers_) pthread_setaffinity_np(worker.native_handle(), sizeof others, &others);
#endif
}

void Device::run(int64_t tasks, const void* body, Task task) {
  if (tasks <= 1 || workers_.empty()) {
    for (int64_t index = 0; index < tasks; ++index) task(body, index, 0);
    return;
  }
  require(tasks <= INT_MAX, "the work is too large");
  steerWorkers();
  task_ = task;
  body_ = body;
  unfinished_ = int(tasks);
  for (int64_t thread = 0, begin = 0; thread < threads(); ++thread) {
    Share& share = shares_[thread];
    share.end = (tasks * (thread + 1) + threads() - 1) / threads();
    share.unclaimed.store(share.end - std::exchange(begin, share.end), std::memory_order_release);
  }
  ++generation_;
  system::wakeAll(generation_);
  drain(0);
  // Only claimed tasks are waited for, so a worker that the system has not scheduled delays nothing.
  for (int left = unfinished_; left != 0;) left = awaitChange(unfinished_, left);
  if (failed_.exchange(false)) std::rethrow_exception(error_);
}

// The caller wakes on any core, and then displaces a worker. So where each core has a thread, a share goes
// with the core, whose cache holds that part of the maps.
size_t Device::firstShare(int thread) const {
#ifdef __linux__
  if (const size_t core = sched_getcpu(); core < shareOfCore_.size()) return shareOfCore_[core];
#endif
  return thread;
}

void Device::drain(int thread) {
  const size_t first = firstShare(thread);
  int finished = 0;
  for (size_t turn = 0; turn < shares_.size(); ++turn) {
    Share& share = shares_[(first + turn) % shares_.size()];
    // A successful claim keeps `run` from returning, so the job's fields are stable while they are read.
    for (int64_t left; share.unclaimed > 0 && (left = share.unclaimed.fetch_sub(1)) > 0; ++finished) {
      try {
        task_(body_, share.end - left, thread);
      } catch (...) {
        if (!failed_.exchange(true)) error_ = std::current_exception();
      }
    }
  }
  if (finished > 0 && (unfinished_ -= finished) == 0) system::wakeAll(unfinished_);
}

void Device::work(int thread) {
  flushDenormals();
  for (int seen = 0; seen = awaitChange(generation_, seen), !stopping_;) drain(thread);
}

}  // namespace det
