#include "runtime/buffer.h"

#include <sys/mman.h>

#include <cstdlib>
#include <cstring>
#include <stdexcept>
#include <string>

namespace det {
namespace {

constexpr size_t kAlignment = 64;

// Large blocks are mapped, so that freeing them returns their memory to the system at once. The address
// sanitizer only guards the heap.
#ifdef __SANITIZE_ADDRESS__
constexpr size_t kMappedFrom = SIZE_MAX;
#else
constexpr size_t kMappedFrom = 128 << 10;
#endif

void* allocate(size_t bytes) {
  void* block = nullptr;
  if (bytes < kMappedFrom) {
    return posix_memalign(&block, kAlignment, bytes) == 0 ? std::memset(block, 0, bytes) : nullptr;
  }
  block = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (block == MAP_FAILED) return nullptr;
#ifdef MADV_HUGEPAGE
  madvise(block, bytes, MADV_HUGEPAGE);
#endif
  return block;
}

}  // namespace

Buffer::~Buffer() { release(); }

std::byte* Buffer::reserve(size_t bytes) {
  if (bytes <= size_) return data_;
  release();
  data_ = static_cast<std::byte*>(allocate(bytes));
  if (!data_) {
    throw std::runtime_error("out of memory: " + std::to_string(bytes >> 20) +
                             " MiB are needed. Use a smaller batch or image size.");
  }
  size_ = bytes;
  return data_;
}

void Buffer::release() {
  if (size_ >= kMappedFrom) {
    munmap(data_, size_);
  } else {
    std::free(data_);
  }
  data_ = nullptr;
  size_ = 0;
}

}  // namespace det
