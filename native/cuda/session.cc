#include "cuda/session.h"

#include <bit>
#include <cstring>
#include <utility>

#include "cuda/results.h"

namespace det::gpu {
namespace {

/// Enough for most images that have been shrunk on loading.
constexpr size_t kLeastTransitBytes = 1 << 20;

}  // namespace

Session::Session() : device_(stream_.get()) {}

void Session::upload(std::span<const DetCopy> copies) {
  for (const auto& [host, device, bytes] : copies) {
    if (bytes == 0) continue;
    check(host ? cudaMemcpyAsync(device, host, bytes, cudaMemcpyHostToDevice, stream_.get())
               : cudaMemsetAsync(device, 0, bytes, stream_.get()));
  }
  check(cudaStreamSynchronize(stream_.get()));
}

void Session::download(DetCopy copy) {
  if (copy.bytes == 0) return;
  check(cudaMemcpyAsync(copy.host, copy.device, copy.bytes, cudaMemcpyDeviceToHost, stream_.get()));
  check(cudaStreamSynchronize(stream_.get()));
}

void Session::send(Transit& transit, const DetRun& run) {
  if (run.argumentBytes == 0) return;
  const std::span arguments(run.arguments, run.argumentCount);
  size_t bytes = detAligned(run.argumentBytes);
  for (const DetArgument& argument : arguments) bytes += argument.isRagged ? detAligned(argument.bytes) : 0;
  // Images differ in size, and growing waits for the GPU. Doubling makes that rare.
  const size_t capacity = std::bit_ceil(std::max(bytes, kLeastTransitBytes));
  std::byte* outgoing = transit.outgoing.reserve(capacity);
  std::byte* arrived = transit.arrived.reserve(capacity);

  size_t end = detAligned(run.argumentBytes);
  for (const auto& [host, size, offset, isRagged] : arguments) {
    if (size > 0) std::memcpy(outgoing + (isRagged ? end : offset), host, size);
    if (!isRagged) continue;
    const DetRagged ragged{reinterpret_cast<const uint8_t*>(arrived + end), int64_t(size)};
    std::memcpy(outgoing + offset, &ragged, sizeof ragged);
    end += detAligned(size);
  }

  // With no run to overlap, a second stream would only add latency.
  const bool overlaps = finished_ < started_;
  check(cudaMemcpyAsync(arrived, outgoing, bytes, cudaMemcpyHostToDevice,
                        (overlaps ? uploadStream_ : stream_).get()));
  if (overlaps) {
    check(cudaEventRecord(transit.uploaded.get(), uploadStream_.get()));
    check(cudaStreamWaitEvent(stream_.get(), transit.uploaded.get(), 0));
  }
  check(cudaMemcpyAsync(run.argumentBlock, arrived, run.argumentBytes, cudaMemcpyDeviceToDevice,
                        stream_.get()));
}

void Session::stageResults(Transit& transit, const DetRun& run) {
  transit.results.assign(run.results, run.results + run.resultCount);
  std::erase_if(transit.results, [](const DetCopy& result) { return result.bytes == 0; });
  size_t bytes = 0;
  for (const DetCopy& result : transit.results) bytes += detAligned(result.bytes);
  std::byte* next = transit.returned.reserve(bytes);
  transit.staged = transit.results;
  for (DetCopy& copy : transit.staged) copy.host = std::exchange(next, next + detAligned(copy.bytes));
}

void Session::start(Graph& graph, DetRun run) {
  require(started_ - finished_ < kTransits, "too many runs are unfinished");
  if (wasInterrupted_) check(cudaStreamSynchronize(stream_.get()));
  Transit& transit = transits_[started_ % kTransits];
  stageResults(transit, run);
  graph.prepare(device_);
  wasInterrupted_ = true;
  send(transit, run);
  run.timings ? graph.time(device_, run.timings) : graph.launch(device_);
  queueResults(device_, transit.staged);
  check(cudaEventRecord(transit.finished.get(), stream_.get()));
  wasInterrupted_ = false;
  ++started_;
}

bool Session::canFinish() const {
  const cudaError_t status = cudaEventQuery(transits_[finished_ % kTransits].finished.get());
  // "Not ready" can stay behind as the thread's last error, which a later launch would take for its own.
  cudaGetLastError();
  return status != cudaErrorNotReady;
}

void Session::finish() {
  require(finished_ < started_, "no run is unfinished");
  const Transit& transit = transits_[finished_++ % kTransits];
  check(cudaEventSynchronize(transit.finished.get()));
  for (size_t index = 0; index < transit.results.size(); ++index) {
    std::memcpy(transit.results[index].host, transit.staged[index].host, transit.results[index].bytes);
  }
}

}  // namespace det::gpu
