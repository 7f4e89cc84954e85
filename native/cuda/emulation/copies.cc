// cp.async, at its least convenient: the destination is spoilt at once, and the data arrives only when the
// thread waits for it.
#include <vector>

#include "cuda/emulation/observer.h"
#include "cuda/instructions.h"

namespace det::gpu {
namespace {

struct Copy {
  void* to;
  const void* from;
  size_t bytes;
  int64_t group;
};

struct Queue {
  std::vector<Copy> copies;
  int64_t committed = 0;
};

Queue queues[emulation::kMaxThreads];

}  // namespace

void copyAsync(void* to, const void* from, bool real, size_t bytes) {
  if (size_t(static_cast<std::byte*>(to) - emulation::sharedMemory()) >= emulation::sharedBytes() ||
      uintptr_t(to) % bytes != 0 || uintptr_t(from) % bytes != 0) {
    emulation::fault("cp.async needs aligned addresses, and a destination in shared memory");
  }
  if (emulation::observer) {
    emulation::observer->access(__builtin_return_address(0), from, real ? bytes : 0);
    emulation::observer->access(__builtin_return_address(0), to, bytes);
  }
  std::memset(to, 0xff, bytes);
  Queue& queue = queues[threadIdx.x];
  queue.copies.push_back({to, real ? from : nullptr, bytes, queue.committed});
}

void commitCopies() { ++queues[threadIdx.x].committed; }

void awaitCopies(int pending) {
  Queue& queue = queues[threadIdx.x];
  auto copy = queue.copies.begin();
  for (; copy != queue.copies.end() && copy->group < queue.committed - pending; ++copy) {
    copy->from ? std::memcpy(copy->to, copy->from, copy->bytes) : std::memset(copy->to, 0, copy->bytes);
  }
  queue.copies.erase(queue.copies.begin(), copy);
}

}  // namespace det::gpu
