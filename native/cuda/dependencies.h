// Finds which earlier calls a call must wait for, from the memory that each reads and writes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

namespace det::gpu {

struct Access {
  const void* start;
  size_t bytes;
  bool writes;
};

class Dependencies {
 public:
  /// Appends a call. Gives the earlier ones that it must follow, by their positions, without those that it
  /// follows anyway by way of another.
  std::vector<int> add(std::span<const Access> accesses);

 private:
  /// The last call that wrote a stretch of memory, or −1, and those that have read it since.
  struct Users {
    int writer = -1;
    std::vector<int> readers;
  };
  /// By each stretch's first address. It ends where the next starts.
  using Stretches = std::map<uintptr_t, Users>;

  Stretches::iterator splitAt(uintptr_t address);

  Stretches stretches_{{0, {}}};
  /// For each call, a bit for each call that it follows.
  std::vector<std::vector<uint64_t>> ancestors_;
};

}  // namespace det::gpu
