#include "cuda/communicator.h"

#include <dlfcn.h>

#include <atomic>
#include <cstdlib>
#include <map>
#include <mutex>
#include <thread>

#include "cuda/handles.h"
#include "cuda/nccl.h"
#include "runtime/collectives.h"

namespace det::gpu {
namespace {

void* openNccl() {
  const char* setting = std::getenv("DET_NCCL");
  void* library = dlopen(setting && *setting ? setting : "libnccl.so.2", RTLD_NOW | RTLD_LOCAL);
  if (library) return library;
  fail(std::string("Several GPUs need NCCL, which did not load: ") + dlerror() +
       ". Install it for CUDA 13, or set DET_NCCL to the path of libnccl.so.2.");
}

class Nccl {
  template <class Function>
  Function* find(const char* name) const {
    void* symbol = dlsym(library_, name);
    require(symbol, std::string("The NCCL library has no ") + name + ". Install NCCL 2.14 or newer.");
    return reinterpret_cast<Function*>(symbol);
  }

  void* const library_ = openNccl();

 public:
#define DET_LOAD(name) decltype(::name)* const name = find<decltype(::name)>(#name);
  DET_LOAD(ncclGetUniqueId)
  DET_LOAD(ncclCommInitRankConfig)
  DET_LOAD(ncclCommGetAsyncError)
  DET_LOAD(ncclCommAbort)
  DET_LOAD(ncclAllReduce)
  DET_LOAD(ncclGetErrorString)
#undef DET_LOAD
};

const Nccl& nccl() {
  static const Nccl loaded;
  return loaded;
}

void checkNccl(ncclResult_t status, const std::string& remedy = "") {
  if (status == ncclSuccess) return;
  throw std::runtime_error(std::string("NCCL failed: ") + nccl().ncclGetErrorString(status) + ". " + remedy +
                           "NCCL_DEBUG=WARN shows the details.");
}

/// NCCL lets another thread abort a communicator only if it is nonblocking and no thread is inside a call on
/// it. So calls return at once and are polled, and each holds the lock that the abort takes.
class Communicator {
 public:
  const Owned<cudaStream_t> stream = createStream();
  /// The end of each sum that nothing has waited for yet, by its output.
  std::map<const void*, Owned<cudaEvent_t>> ends;

  void join(ncclUniqueId id, int rank, int size) {
    ncclConfig_t config;
    config.blocking = 0;
    const ncclResult_t status =
        complete([&] { return nccl().ncclCommInitRankConfig(&handle_, size, id, rank, &config); });
    if (status != ncclSuccess) abort();
    checkNccl(status, "Each rank needs a GPU of its own. ");
  }

  /// Returns once the sum is in `stream`, so that an event recorded next comes after it.
  void queueSum(float* values, size_t count) {
    checkNccl(complete([&] {
      return nccl().ncclAllReduce(values, values, count, ncclFloat32, ncclSum, handle_, stream.get());
    }));
  }

  void abort() {
    isAborted_ = true;
    const std::lock_guard lock(mutex_);
    if (handle_) nccl().ncclCommAbort(handle_);
    handle_ = nullptr;
  }

 private:
  template <class Function>
  ncclResult_t unlessAborted(const Function& call) {
    const std::lock_guard lock(mutex_);
    require(!isAborted_, "The sums between the GPUs were aborted, because a rank has failed.");
    return call();
  }

  /// Makes a call, and waits until NCCL has finished it in the background.
  template <class Function>
  ncclResult_t complete(const Function& call) {
    ncclResult_t state = unlessAborted(call);
    while (state == ncclInProgress) {
      std::this_thread::yield();
      checkNccl(unlessAborted([&] { return nccl().ncclCommGetAsyncError(handle_, &state); }));
    }
    return state;
  }

  std::mutex mutex_;
  ncclComm_t handle_ = nullptr;
  /// Set outside the lock, so that a thread that polls cannot keep the abort waiting.
  std::atomic<bool> isAborted_{false};
};

/// Never freed, since CUDA may have shut down by the time of the exit.
std::atomic<Communicator*> communicator{nullptr};

Communicator& current() {
  require(communicator, "this GPU is not connected to those of other ranks");
  return *communicator;
}

Owned<cudaEvent_t> mark(cudaStream_t stream) {
  auto event = createEvent();
  check(cudaEventRecord(event.get(), stream));
  return event;
}

}  // namespace

static_assert(sizeof(DetNcclId) == sizeof(ncclUniqueId));

void prepareNccl(DetNcclId* id) {
  const Nccl& library = nccl();
  if (id) checkNccl(library.ncclGetUniqueId(reinterpret_cast<ncclUniqueId*>(id)));
  communicator = new Communicator;
}

void joinNccl(const DetNcclId& id, int rank, int size) {
  current().join(__builtin_bit_cast(ncclUniqueId, id), rank, size);
}

void abortNccl() { current().abort(); }

void allReduceStart(const Call& call) {
  const auto [x, y] = Summands(call);
  if (call.device->rehearsing) return;
  Communicator& ranks = current();
  if (x.data != y.data && y.size > 0) {
    check(cudaMemcpyAsync(y.data, x.data, y.size * sizeof(float), cudaMemcpyDeviceToDevice,
                          call.device->stream));
  }
  // CUDA keeps an event that is destroyed for as long as a stream needs it.
  check(cudaStreamWaitEvent(ranks.stream.get(), mark(call.device->stream).get(), 0));
  ranks.queueSum(y.data, y.size);
  ranks.ends.insert_or_assign(y.data, mark(ranks.stream.get()));
}

void allReduceWait(const Call& call) {
  const auto y = call.input<float>(0);
  if (call.device->rehearsing) return;
  if (const auto end = current().ends.extract(y.data)) {
    check(cudaStreamWaitEvent(call.device->stream, end.mapped().get(), 0));
  }
}

}  // namespace det::gpu
