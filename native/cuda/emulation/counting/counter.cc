// Gathers the lanes' accesses into requests, and counts these.
//
// Lanes run one after the other here. From one point where they converge to the next, the nth time that each
// lane reaches an instruction belongs to the same request.
#include <algorithm>
#include <bit>
#include <unordered_map>
#include <utility>
#include <vector>

#include "cuda/emulation/card.h"
#include "cuda/emulation/counting/request.h"
#include "cuda/emulation/observer.h"

namespace det::emulation {
namespace {

/// One instruction, since the warp last converged.
struct Site {
  std::vector<Request> requests;
  /// The latest thread to reach it, and how often that has.
  unsigned thread;
  size_t visits;
};

class Counter final : public Observer {
 public:
  Counter() { observer = this; }

  void access(const void* instruction, const void* address, size_t bytes) override {
    Site& site = sites_[instruction];
    const unsigned thread = position.thread.x, lane = thread % kWarpSize;
    if (site.requests.empty()) reached_.push_back(&site);
    if (site.requests.empty() || site.thread != thread) site.thread = thread, site.visits = 0;
    if (site.visits == site.requests.size()) site.requests.emplace_back();
    Request& request = site.requests[site.visits++];
    firstThread_ = thread - lane;
    if (bytes == 0) return;
    request.lanes |= 1u << lane;
    request.bytes = uint32_t(bytes);
    request.addresses[lane] = uintptr_t(address);
  }

  void convergeWarp() override {
    for (Site* site : reached_) {
      for (const Request& request : site->requests) count(request);
      site->requests.clear();
    }
    reached_.clear();
  }

  void endBlock() override {
    for (int32_t& accesses : ofThread_) {
      counts_.accesses += accesses;
      counts_.longestThread = std::max<int64_t>(counts_.longestThread, std::exchange(accesses, 0));
    }
  }

  void endLaunch(const void* kernel, unsigned blocks, unsigned threads) override {
    counts_.kernel = kernel;
    counts_.blocks = blocks;
    counts_.threadsOfBlock = threads;
    report(std::exchange(counts_, {}));
  }

 private:
  void count(const Request& request) {
    if (request.lanes == 0) return;
    const uintptr_t address = request.addresses[std::countr_zero(request.lanes)];
    if (address - uintptr_t(sharedMemory()) < sharedBytes()) {
      request.addWavefronts(counts_);
    } else if (isGlobalMemory(reinterpret_cast<const void*>(address))) {
      request.addSectors(counts_);
    } else {
      // A kernel's parameters are constants on a card.
      return;
    }
    for (int lane = 0; lane < kWarpSize; ++lane) ofThread_[firstThread_ + lane] += request.lanes >> lane & 1;
  }

  std::unordered_map<const void*, Site> sites_;
  std::vector<Site*> reached_;
  /// Of the running warp.
  unsigned firstThread_ = 0;
  int32_t ofThread_[kMaxThreads] = {};
  Counts counts_{};
};

Counter counter;

}  // namespace
}  // namespace det::emulation
