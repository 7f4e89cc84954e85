// NCCL for the emulated cards. The ranks exchange their values through files, in a folder that the id names.
//
// A nonblocking call does nothing until it is polled, and a breach of NCCL's rules for such calls and for
// aborts is a fault.
#include <cuda_runtime.h>

#pragma GCC visibility push(default)
#include "cuda/nccl.h"
#pragma GCC visibility pop

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <future>
#include <thread>
#include <utility>
#include <vector>

#include "cuda/emulation/streams.h"

namespace fs = std::filesystem;
using namespace det::emulation;

struct ncclComm {
  fs::path folder;
  int size, rank, card;
  bool isBlocking;
  std::atomic<bool> isAborted{false};
  std::atomic<int> threadsInside{0};
  int64_t rounds = 0;
  ncclResult_t state = ncclSuccess;
  /// The call in progress, before and after its first poll.
  std::function<ncclResult_t()> waiting{};
  std::future<ncclResult_t> running{};

  /// Every call but the abort passes through here. It lingers, so that an abort at the wrong time meets it.
  void visit() {
    ++threadsInside;
    std::this_thread::sleep_for(std::chrono::microseconds(200));
    if (isAborted) fault("a communicator was used after its abort");
    --threadsInside;
  }

  ncclResult_t begin(std::function<ncclResult_t()> work) {
    visit();
    if (state != ncclSuccess) fault("a communicator was used before its last call had succeeded");
    if (isBlocking) return work();
    waiting = std::move(work);
    return state = ncclInProgress;
  }

  ncclResult_t poll() {
    visit();
    if (waiting) running = std::async(std::launch::async, std::exchange(waiting, nullptr));
    const bool hasEnded =
        running.valid() && running.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    if (hasEnded) state = running.get();
    return state;
  }

  /// Each rank's values, or fewer after an abort.
  std::vector<std::vector<float>> exchange(const float* own, size_t count) {
    const auto fileOf = [this, round = rounds++](int from, int to) {
      return folder / (std::to_string(round) + "-" + std::to_string(from) + "-" + std::to_string(to));
    };
    const size_t bytes = count * sizeof(float);
    for (int to = 0; to < size; ++to) {
      const fs::path partial = fileOf(rank, to).concat(".partial");
      std::ofstream(partial, std::ios::binary).write(reinterpret_cast<const char*>(own), bytes);
      fs::rename(partial, fileOf(rank, to));
    }
    std::vector<std::vector<float>> all;
    for (int from = 0; from < size; ++from) {
      const fs::path file = fileOf(from, rank);
      for (; !fs::exists(file); std::this_thread::sleep_for(std::chrono::milliseconds(1))) {
        if (isAborted) return all;
      }
      if (fs::file_size(file) != bytes) fault("the ranks' all-reduces differ in size");
      std::ifstream(file, std::ios::binary)
          .read(reinterpret_cast<char*>(all.emplace_back(count).data()), bytes);
      fs::remove(file);
    }
    return all;
  }
};

ncclResult_t ncclGetUniqueId(ncclUniqueId* id) {
  std::snprintf(id->internal, sizeof id->internal, "%s/det-nccl-XXXXXX", fs::temp_directory_path().c_str());
  return mkdtemp(id->internal) ? ncclSuccess : ncclInvalidUsage;
}

/// Like NCCL, it refuses two ranks on one card.
ncclResult_t ncclCommInitRankConfig(ncclComm_t* communicator, int size, ncclUniqueId id, int rank,
                                    ncclConfig_t* config) {
  constexpr size_t kBytesOf217 = 40;
  if (config->magic != 0xcafebeef || config->version != 21700 || config->size != kBytesOf217)
    return ncclInvalidArgument;
  ncclComm_t created = *communicator =
      new ncclComm{id.internal, size, rank, currentCard, config->blocking != 0};
  return created->begin([created] {
    const float card = created->card;
    const auto cards = created->exchange(&card, 1);
    return std::count(cards.begin(), cards.end(), std::vector{card}) == 1 ? ncclSuccess : ncclInvalidUsage;
  });
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t communicator, ncclResult_t* state) {
  *state = communicator->poll();
  return ncclSuccess;
}

ncclResult_t ncclCommAbort(ncclComm_t communicator) {
  if (communicator->isBlocking) fault("a blocking communicator was aborted");
  if (communicator->threadsInside > 0) fault("a communicator was aborted while a thread was inside a call");
  if (communicator->isAborted.exchange(true)) fault("a communicator was aborted twice");
  if (communicator->running.valid()) communicator->running.wait();
  return ncclSuccess;
}

ncclResult_t ncclAllReduce(const void* from, void* to, size_t count, ncclDataType_t, ncclRedOp_t,
                           ncclComm_t communicator, cudaStream_t stream) {
  if (currentCard != communicator->card) fault("an all-reduce was queued on another card");
  const auto sum = [=] {
    const auto all = communicator->exchange(static_cast<const float*>(from), count);
    float* sums = static_cast<float*>(to);
    std::fill_n(sums, count, 0);
    for (const std::vector<float>& values : all) {
      for (size_t at = 0; at < count; ++at) sums[at] += values[at];
    }
  };
  return communicator->begin([=] {
    const auto lock = enterRuntime();
    forbidCapture();
    enqueue(stream, sum);
    return ncclSuccess;
  });
}

const char* ncclGetErrorString(ncclResult_t status) {
  return status == ncclInvalidArgument ? "invalid argument" : "invalid usage";
}
