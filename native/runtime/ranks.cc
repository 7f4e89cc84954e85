#include "runtime/ranks.h"

#include <algorithm>
#include <atomic>
#include <climits>
#include <stdexcept>
#include <thread>
#include <utility>
#include <vector>

#include "cpu/device.h"
#include "runtime/call.h"
#include "runtime/system.h"

#ifdef __linux__
#include <sched.h>
#endif

namespace det {
namespace {

using namespace std::chrono_literals;

constexpr auto kHeartbeatPeriod = 250ms;
/// Not every launcher ends a job whose rank has died, and none notices one that is frozen.
constexpr auto kLongestSilence = 20s;
/// MPI moves only while it is polled. These are the pauses between polls, with an operation under way and
/// with only a heartbeat.
constexpr auto kOperationPause = 200us;
constexpr auto kHeartbeatPause = 5ms;
constexpr int kMostCores = 1024;

/// Never freed or unloaded: its thread may outlast every owner.
std::atomic<Ranks*> instance{nullptr};

const DetMpi& openTable(const std::string& path) {
  // Open MPI loads its components later, and they look for its symbols among the global ones.
  const system::Library library(path, system::Library::Scope::global);
  require(library.handle, library.failure);
  const auto entry = library.find<decltype(detMpi)>("detMpi");
  require(entry && entry()->version == kDetMpiVersion,
          path + " is not an MPI plug-in for this version of det");
  return *entry();
}

void checkMpi(DetMpiError error) {
  if (error) throw std::runtime_error(std::string("MPI failed: ") + error);
}

/// 1 for each core that this process may run on, and 0 for the others.
std::vector<int> allowedCores() {
  std::vector<int> cores(kMostCores);
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return cores;
  for (int core = 0; core < kMostCores; ++core) cores[core] = CPU_ISSET(core, &allowed) ? 1 : 0;
#endif
  return cores;
}

}  // namespace

Ranks& Ranks::join(const std::string& path) {
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  if (instance) return *instance;
  auto* ranks = new Ranks(openTable(path));
  std::promise<void> begun;
  auto outcome = begun.get_future();
  std::thread([ranks, begun = std::move(begun)]() mutable {
    try {
      ranks->begin();
    } catch (...) {
      return begun.set_exception(std::current_exception());
    }
    begun.set_value();
    ranks->serve();
  }).detach();
  outcome.get();
  instance = ranks;
  return *ranks;
}

Ranks& Ranks::joined() {
  require(instance, "this process has not joined other ranks");
  return *instance;
}

void Ranks::submit(Operation operation) {
  throwIfFailed();
  const std::lock_guard lock(mutex_);
  require(presence_ == Presence::staying, "this process has left the other ranks");
  ++started_[operation.kind];
  operations_.push_back(std::move(operation));
  hasNews_ = true;
  submitted_.notify_one();
}

void Ranks::startSum(std::span<float> values) {
  require(values.size() <= INT_MAX, "there are too many values for MPI");
  submit({sum, values.data(), [this, values](DetMpiRequest** request) {
            return mpi_.startSum(values.data(), int(values.size()), request);
          }});
}

void Ranks::await(const void* values) {
  std::unique_lock lock(mutex_);
  const auto find = [&] { return std::ranges::find(operations_, values, &Operation::values); };
  if (const auto operation = find(); operation != operations_.end()) {
    const bool isSum = operation->kind == sum;
    waiting_ += isSum;
    hasNews_ = true;
    submitted_.notify_one();
    ended_.wait(lock, [&] { return hasEnded_ || find() == operations_.end(); });
    waiting_ -= isSum;
  }
  if (find() != operations_.end()) throw std::runtime_error(failure_.value());
}

void Ranks::gather(std::span<const std::byte> own, std::span<std::byte> all) {
  require(own.size() <= INT_MAX && all.size() == own.size() * world_.size, "a message has the wrong length");
  submit({message, all.data(), [this, own, all](DetMpiRequest** request) {
            return mpi_.startGather(own.data(), all.data(), int(own.size()), request);
          }});
  await(all.data());
}

void Ranks::countSums(int64_t count) {
  throwIfFailed();
  const std::lock_guard lock(mutex_);
  started_[sum] += count;
}

void Ranks::onFailure(std::function<void()> release) {
  const std::lock_guard lock(mutex_);
  release_ = std::move(release);
}

void Ranks::throwIfFailed() {
  const std::lock_guard lock(mutex_);
  if (failure_) throw std::runtime_error(*failure_);
}

void Ranks::withdraw(Presence presence) {
  std::unique_lock lock(mutex_);
  presence_ = std::max(presence_, presence);
  hasNews_ = true;
  submitted_.notify_one();
  ended_.wait(lock, [this] { return hasEnded_; });
}

void Ranks::abandon() { withdraw(Presence::abandoning); }

void Ranks::leave() { withdraw(Presence::leaving); }

void Ranks::begin() {
  flushDenormals();
  const std::vector<int> allowed = allowedCores();
  std::vector<int> users = allowed;
  checkMpi(mpi_.join(&world_, users.data(), kMostCores));
  for (int core = 0; core < kMostCores; ++core) cores_ += allowed[core] ? 1. / users[core] : 0;
}

void Ranks::serve() {
  std::function<void()> release;
  try {
    for (advanceOperations(); !advanceHeartbeat(); advanceOperations()) pause();
    mpi_.leave();
  } catch (const std::exception& error) {
    // MPI cannot be ended without all its ranks. Left alone, it touches no more memory.
    const std::lock_guard lock(mutex_);
    failure_ = error.what();
    release = release_;
  }
  if (release) release();
  const std::lock_guard lock(mutex_);
  hasEnded_ = true;
  ended_.notify_all();
}

void Ranks::advanceOperations() {
  std::unique_lock lock(mutex_);
  for (auto operation = operations_.begin(); operation != operations_.end();) {
    lock.unlock();
    if (!operation->request) checkMpi(operation->start(&operation->request));
    checkMpi(mpi_.poll(&operation->request));
    lock.lock();
    if (operation->request) {
      ++operation;
    } else {
      operation = operations_.erase(operation);
      ended_.notify_all();
    }
  }
}

bool Ranks::advanceHeartbeat() {
  const auto now = Clock::now();
  if (!heartbeatRequest_) {
    std::unique_lock lock(mutex_);
    const bool isLeaving = presence_ == Presence::leaving;
    if (presence_ == Presence::staying && now < lastHeard_ + kHeartbeatPeriod) return false;
    heartbeat_ = {!isLeaving || !operations_.empty(),
                  started_,
                  {},
                  isLeaving ? world_.rank : -1,
                  presence_ == Presence::abandoning ? world_.rank : -1};
    for (const Kind kind : {sum, message})
      heartbeat_.minusStartedByLeaver[kind] = isLeaving ? -started_[kind] : -INT64_MAX;
    lock.unlock();
    checkMpi(mpi_.startMaximum(&heartbeat_.isBusy, sizeof heartbeat_ / sizeof(int64_t), &heartbeatRequest_));
    lastPolled_ = now;
    silence_ = {};
  }
  checkMpi(mpi_.poll(&heartbeatRequest_));
  if (heartbeatRequest_) {
    // The time for which this process was itself suspended, as by Ctrl-Z, does not count.
    silence_ += std::min<Clock::duration>(now - std::exchange(lastPolled_, now), 1s);
    if (silence_ < kLongestSilence) return false;
    fail("Another rank has not answered for " + std::to_string(kLongestSilence.count()) +
         " s. It has died, or its machine cannot be reached.");
  }
  lastHeard_ = now;
  const auto& [isBusy, started, minusStartedByLeaver, leaver, abandoner] = heartbeat_;
  require(abandoner < 0,
          "Rank " + std::to_string(abandoner) + " has failed. Its own message gives the cause.");
  for (const Kind kind : {sum, message}) {
    require(started[kind] + minusStartedByLeaver[kind] <= 0,
            "Rank " + std::to_string(leaver) + " has ended while the others wait for it.");
  }
  return !isBusy;
}

void Ranks::pause() {
  std::unique_lock lock(mutex_);
  if (waiting_ > 0) {
    // No kernel is running, so this takes nobody's time.
    lock.unlock();
    return std::this_thread::yield();
  }
  const auto now = Clock::now();
  const auto until = !operations_.empty()                                  ? now + kOperationPause
                     : heartbeatRequest_ || presence_ != Presence::staying ? now + kHeartbeatPause
                                                                           : lastHeard_ + kHeartbeatPeriod;
  submitted_.wait_until(lock, until, [this] { return std::exchange(hasNews_, false); });
}

}  // namespace det
