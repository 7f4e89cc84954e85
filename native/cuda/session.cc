#include "cuda/session.h"

#include <bit>
#include <cstring>

namespace det::gpu {
namespace {

int countMultiprocessors() {
  int card = 0, count = 0;
  check(cudaGetDevice(&card));
  check(cudaDeviceGetAttribute(&count, cudaDevAttrMultiProcessorCount, card));
  return count;
}

size_t totalBytes(std::span<const DetCopy> copies) {
  size_t bytes = 0;
  for (const DetCopy& copy : copies) bytes += copy.bytes;
  return bytes;
}

/// Calls `visit(copy, offset)` for the copies that are not empty, as they lie end to end.
template <class Visit>
void forEachCopy(std::span<const DetCopy> copies, const Visit& visit) {
  size_t offset = 0;
  for (const DetCopy& copy : copies) {
    if (copy.bytes > 0) visit(copy, offset);
    offset += copy.bytes;
  }
}

}  // namespace

Session::Session() : device_(stream_.get(), countMultiprocessors()) {}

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

void Session::send(Transit& transit, std::span<const DetCopy> uploads) {
  const size_t bytes = totalBytes(uploads);
  if (bytes == 0) return;
  // Images differ in size, and growing waits for the GPU. Doubling makes that rare.
  std::byte* outgoing = transit.outgoing.reserve(std::bit_ceil(bytes));
  std::byte* arrived = transit.arrived.reserve(std::bit_ceil(bytes));
  forEachCopy(uploads,
              [&](DetCopy copy, size_t offset) { std::memcpy(outgoing + offset, copy.host, copy.bytes); });
  check(cudaMemcpyAsync(arrived, outgoing, bytes, cudaMemcpyHostToDevice, uploadStream_.get()));
  check(cudaEventRecord(transit.uploaded.get(), uploadStream_.get()));
  check(cudaStreamWaitEvent(stream_.get(), transit.uploaded.get(), 0));
  forEachCopy(uploads, [&](DetCopy copy, size_t offset) {
    check(
        cudaMemcpyAsync(copy.device, arrived + offset, copy.bytes, cudaMemcpyDeviceToDevice, stream_.get()));
  });
}

void Session::start(Graph& graph, DetRun run) {
  require(started_ - finished_ < kTransits, "too many runs are unfinished");
  Transit& transit = transits_[started_ % kTransits];
  transit.downloads.assign(run.copies + run.uploadCount, run.copies + run.uploadCount + run.downloadCount);
  std::byte* returned = transit.returned.reserve(totalBytes(transit.downloads));
  graph.prepare(device_);
  send(transit, {run.copies, run.uploadCount});
  run.timings ? graph.time(device_, run.timings) : graph.launch(device_);
  forEachCopy(transit.downloads, [&](DetCopy copy, size_t offset) {
    check(cudaMemcpyAsync(returned + offset, copy.device, copy.bytes, cudaMemcpyDeviceToHost, stream_.get()));
  });
  check(cudaEventRecord(transit.finished.get(), stream_.get()));
  ++started_;
}

bool Session::canFinish() const {
  const cudaError_t status = cudaEventQuery(transits_[finished_ % kTransits].finished.get());
  // "Not ready" can stay behind as the thread's last error, which CUB would take for its own.
  cudaGetLastError();
  return status != cudaErrorNotReady;
}

void Session::finish() {
  require(finished_ < started_, "no run is unfinished");
  const Transit& transit = transits_[finished_++ % kTransits];
  check(cudaEventSynchronize(transit.finished.get()));
  forEachCopy(transit.downloads, [&](DetCopy copy, size_t offset) {
    std::memcpy(copy.host, transit.returned.data() + offset, copy.bytes);
  });
}

}  // namespace det::gpu
