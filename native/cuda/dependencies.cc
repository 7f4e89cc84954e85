#include "cuda/dependencies.h"

#include <algorithm>
#include <functional>

namespace det::gpu {

Dependencies::Stretches::iterator Dependencies::splitAt(uintptr_t address) {
  const auto holder = std::prev(stretches_.upper_bound(address));
  return stretches_.try_emplace(address, holder->second).first;
}

std::vector<int> Dependencies::add(std::span<const Access> accesses) {
  const int call = int(ancestors_.size());
  std::vector<int> earlier;
  for (const auto& [start, bytes, writes] : accesses) {
    const auto first = splitAt(uintptr_t(start)), end = splitAt(uintptr_t(start) + bytes);
    for (auto stretch = first; stretch != end; ++stretch) {
      auto& [writer, readers] = stretch->second;
      earlier.push_back(writer);
      writes ? void(earlier.insert(earlier.end(), readers.begin(), readers.end())) : readers.push_back(call);
    }
    if (!writes || first == end) continue;
    first->second = {call, {}};
    stretches_.erase(std::next(first), end);
  }

  std::ranges::sort(earlier, std::greater());
  std::vector<uint64_t> followed(call / 64 + 1);
  std::vector<int> direct;
  for (const int other : earlier) {
    if (other < 0 || other == call || followed[other / 64] >> other % 64 & 1) continue;
    direct.push_back(other);
    followed[other / 64] |= uint64_t(1) << other % 64;
    for (size_t word = 0; word < ancestors_[other].size(); ++word) followed[word] |= ancestors_[other][word];
  }
  ancestors_.push_back(std::move(followed));
  return direct;
}

}  // namespace det::gpu
