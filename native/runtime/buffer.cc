#include "runtime/buffer.h"

#include <cstdint>
#include <cstring>
#include <new>
#include <stdexcept>
#include <string>

#include "runtime/system.h"

namespace det {
namespace {

constexpr std::align_val_t kAlignment{64};

// Large blocks are mapped, so that freeing them returns their memory to the system at once. The address
// sanitizer only guards the heap.
#ifdef __SANITIZE_ADDRESS__
constexpr size_t kMappedFrom = SIZE_MAX;
#else
constexpr size_t kMappedFrom = 128 << 10;
#endif

void* allocate(size_t bytes) {
  if (bytes >= kMappedFrom) return system::mapPages(bytes);
  void* block = operator new(bytes, kAlignment, std::nothrow);
  return block ? std::memset(block, 0, bytes) : nullptr;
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
    system::unmapPages(data_, size_);
  } else {
    operator delete(data_, kAlignment);
  }
  data_ = nullptr;
  size_ = 0;
}

}  // namespace det
