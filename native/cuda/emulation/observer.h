// Lets a build of the emulation watch what kernels do. counting/ holds the only observer.
#pragma once

#include <cstddef>

namespace det::emulation {

class Observer {
 public:
  /// The running thread reads or writes memory, in the instruction at `site`. With no bytes, the thread
  /// reaches the instruction but is masked off.
  virtual void access(const void* site, const void* address, size_t bytes) = 0;
  /// Each lane of the running warp has reached a barrier, a warp instruction or its end.
  virtual void convergeWarp() = 0;
  virtual void endBlock() = 0;
  virtual void endLaunch(const void* kernel, unsigned blocks, unsigned threads) = 0;

 protected:
  ~Observer() = default;
};

/// Null unless one is linked in.
inline Observer* observer = nullptr;

}  // namespace det::emulation
