// With -fsanitize=thread, the compiler calls one of these before each load and store. They replace that
// sanitizer's library, and pass the kernels' accesses to the observer.
#include <cstddef>
#include <cstdint>

#include "cuda/emulation/observer.h"

// The linker defines these around the program or plug-in. Unless they are hidden, a plug-in gets its host's.
[[gnu::visibility("hidden")]] extern const char __ehdr_start, _end;

namespace {

/// Static memory holds constants, the emulation's state and the threads' stacks, which stand for registers.
bool isStatic(const void* address) { return address >= &__ehdr_start && address < &_end; }

/// The same sources hold the host's code, which runs on other stacks.
bool isKernelAccess(const void* address) {
  const char onStack = 0;
  return !isStatic(address) && isStatic(&onStack);
}

void note(const void* site, const void* address, size_t bytes) {
  if (isKernelAccess(address)) det::emulation::observer->access(site, address, bytes);
}

/// The compiler gives a range for a structure of an odd size or little alignment, which a card moves in
/// words, and for an unaligned word, which a card moves in bytes.
void noteRange(const void* site, const char* address, size_t bytes) {
  if (!isKernelAccess(address)) return;
  const size_t step = bytes > 4 && bytes % 4 == 0 ? 4 : 1;
  for (size_t at = 0; at < bytes; at += step) det::emulation::observer->access(site, address + at, step);
}

}  // namespace

#define DET_HOOK(name, bytes) \
  void __tsan_##name##bytes(const void* address) { note(__builtin_return_address(0), address, bytes); }
#define DET_HOOKS(name)                                                                                \
  DET_HOOK(name, 1)                                                                                    \
  DET_HOOK(name, 2)                                                                                    \
  DET_HOOK(name, 4)                                                                                    \
  DET_HOOK(name, 8) DET_HOOK(name, 16) void __tsan_##name##_range(const char* address, size_t bytes) { \
    noteRange(__builtin_return_address(0), address, bytes);                                            \
  }

extern "C" {
DET_HOOKS(read)
DET_HOOKS(write)
void __tsan_init() {}
void __tsan_vptr_update(void*, void*) {}
}
