#include <windows.h>

#include "runtime/system.h"

namespace det::system {

void* mapPages(size_t bytes) {
  return VirtualAlloc(nullptr, bytes, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
}

void unmapPages(void* pages, size_t) { VirtualFree(pages, 0, MEM_RELEASE); }

std::thread startThread(std::function<void()> body) { return std::thread(std::move(body)); }

// Here libc++'s own wait polls between sleeps, each of which lasts up to 16 ms.
void sleepWhile(const std::atomic<int>& word, int value) {
  WaitOnAddress(const_cast<std::atomic<int>*>(&word), &value, sizeof value, INFINITE);
}

void wakeAll(std::atomic<int>& word) { WakeByAddressAll(&word); }

Library::Library(const std::string&, Scope) : failure("det has no plug-ins for Windows. Use WSL") {}

void* Library::address(const char*) const { return nullptr; }

}  // namespace det::system
