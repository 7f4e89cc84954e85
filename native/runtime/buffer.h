// Aligned host memory.
#pragma once

#include <cstddef>

namespace det {

/// A block that is aligned to a cache line, or better, and that starts as zeros.
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(size_t bytes) { reserve(bytes); }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer();

  /// Makes the block at least `bytes` long. Growing it discards the contents.
  std::byte* reserve(size_t bytes);
  std::byte* data() const { return data_; }
  size_t size() const { return size_; }

 private:
  void release();

  std::byte* data_ = nullptr;
  size_t size_ = 0;
};

}  // namespace det
