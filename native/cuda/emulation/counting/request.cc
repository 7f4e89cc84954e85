#include "cuda/emulation/counting/request.h"

#include <algorithm>
#include <span>

namespace det::emulation {
namespace {

constexpr int kSectorBytes = 32, kBanks = 32, kBankBytes = 4;

/// The distinct units of `unitBytes` in which some lanes' accesses start, in ascending order.
class Units {
 public:
  Units(const Request& request, int firstLane, int lanes, uint32_t unitBytes) {
    const int shift = __builtin_ctz(unitBytes);
    for (int lane = firstLane; lane < firstLane + lanes; ++lane) {
      if (request.lanes >> lane & 1) *end_++ = request.addresses[lane] >> shift;
    }
    if (!std::is_sorted(units_, end_)) std::sort(units_, end_);
    end_ = std::unique(units_, end_);
  }

  std::span<const uintptr_t> all() const { return {units_, end_}; }

 private:
  uintptr_t units_[kWarpSize], *end_ = units_;
};

}  // namespace

/// An access is aligned to its size, so it lies within one sector.
void Request::addSectors(Counts& counts) const {
  counts.sectors += Units(*this, 0, kWarpSize, kSectorBytes).all().size();
  const size_t distinctBytes = Units(*this, 0, kWarpSize, bytes).all().size() * bytes;
  counts.leastSectors += (distinctBytes + kSectorBytes - 1) / kSectorBytes;
}

/// Accesses of 8 bytes are served by half warps and those of 16 by quarters. Within such a phase, a bank
/// gives one word a pass, to all lanes that want it. A wide access covers an aligned run of banks, so its
/// first bank stands for the run.
void Request::addWavefronts(Counts& counts) const {
  const int words = std::max<int>(bytes / kBankBytes, 1), phaseLanes = kWarpSize / words;
  for (int first = 0; first < kWarpSize; first += phaseLanes) {
    const Units wanted(*this, first, phaseLanes, kBankBytes);
    uint8_t ofBank[kBanks] = {}, passes = 0;
    for (const uintptr_t word : wanted.all()) passes = std::max(passes, ++ofBank[word % kBanks]);
    counts.wavefronts += passes;
    counts.leastWavefronts += passes > 0;
  }
}

}  // namespace det::emulation
