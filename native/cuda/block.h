// Memory from CUDA.
#pragma once

#include <cstddef>
#include <functional>
#include <mutex>

namespace det::gpu {

enum class Memory { device, pinned };

/// The block's contents are arbitrary. All that has been retired is destroyed first, and if there is still no
/// room, the error gives the size.
std::byte* allocate(Memory memory, size_t bytes);
/// Retires the block, so work that is already queued may still use it.
void release(Memory memory, void* block);

/// Returns at once, without a call to CUDA, since the garbage collector calls it on JavaScript's thread.
/// Another thread calls `destroy` once the GPU has finished the work that is queued now.
void retire(std::function<void()> destroy);

/// Waiting for the whole GPU breaks a graph capture on any thread, so both happen under this lock.
std::unique_lock<std::mutex> excludeCaptures();

/// A block that grows on demand.
class Block {
 public:
  explicit Block(Memory memory) : memory_(memory) {}
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;
  ~Block() { release(memory_, data_); }

  /// Makes the block at least `bytes` long. Growing it discards the contents.
  std::byte* reserve(size_t bytes);
  std::byte* data() const { return data_; }
  size_t size() const { return size_; }

 private:
  Memory memory_;
  std::byte* data_ = nullptr;
  size_t size_ = 0;
};

}  // namespace det::gpu
