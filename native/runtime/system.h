// What differs between operating systems. runtime/system has a file for POSIX and one for Windows.
#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <string>
#include <thread>

namespace det::system {

/// Zeroed memory that goes back to the system as soon as it is unmapped, or null.
void* mapPages(size_t bytes);
void unmapPages(void* pages, size_t bytes);

/// A thread whose stack is large enough for any kernel.
std::thread startThread(std::function<void()> body);

/// Sleeps until `wakeAll`, unless `word` has already changed. It may also return early.
void sleepWhile(const std::atomic<int>& word, int value);
void wakeAll(std::atomic<int>& word);

/// A shared library, which is never unloaded.
struct Library {
  /// Whether the libraries that are loaded later can use its symbols.
  enum class Scope { local, global };

  explicit Library(const std::string& path, Scope scope = Scope::local);

  /// Null if the library has no such function.
  template <class Function>
  Function* find(const char* name) const {
    return reinterpret_cast<Function*>(address(name));
  }

  /// Null if it did not load, and then `failure` says why.
  void* handle = nullptr;
  std::string failure;

 private:
  void* address(const char* name) const;
};

}  // namespace det::system
