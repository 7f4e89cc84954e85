#include <dlfcn.h>
#include <pthread.h>
#include <sys/mman.h>

#include "runtime/system.h"

namespace det::system {

void* mapPages(size_t bytes) {
  void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) return nullptr;
#ifdef MADV_HUGEPAGE
  madvise(pages, bytes, MADV_HUGEPAGE);
#endif
  return pages;
}

void unmapPages(void* pages, size_t bytes) { munmap(pages, bytes); }

std::thread startThread(std::function<void()> body) {
#if defined(__linux__) && !defined(__GLIBC__)
  // musl gives a thread 128 KiB, which one kernel's tiles can fill. It never lowers the process's default.
  constexpr size_t kStackBytes = 1 << 20;
  pthread_attr_t defaults;
  pthread_getattr_default_np(&defaults);
  pthread_attr_setstacksize(&defaults, kStackBytes);
  pthread_setattr_default_np(&defaults);
#endif
  return std::thread(std::move(body));
}

void sleepWhile(const std::atomic<int>& word, int value) { word.wait(value); }

void wakeAll(std::atomic<int>& word) { word.notify_all(); }

Library::Library(const std::string& path, Scope scope)
    : handle(dlopen(path.c_str(), RTLD_NOW | (scope == Scope::global ? RTLD_GLOBAL : RTLD_LOCAL))),
      failure(handle ? "" : dlerror()) {}

void* Library::address(const char* name) const { return dlsym(handle, name); }

}  // namespace det::system
