// Counter-based random numbers: each depends only on its seed, its stream and its position.
#include "kernels/kernels.h"
#include "launch.h"

namespace det::kernels {
namespace {

/// MurmurHash3's 32-bit finaliser.
template <class T>
DET_INLINE T mix(T x) {
  x = (x ^ x >> 16) * 0x85ebca6bu;
  x = (x ^ x >> 13) * 0xc2b2ae35u;
  return x ^ x >> 16;
}

}  // namespace

/// seeds i32 [N] → [N, count], uniform in [0, 1). Attribute: stream, which separates the uses of one seed.
void uniform(const Call& call) {
  const auto seeds = call.input<int32_t>(0, {kAny});
  const auto y = call.output<float>(0, {seeds.size, kAny});
  const uint32_t stream = uint32_t(call.attributes.integer("stream", 0, INT32_MAX));
  const int64_t count = y.shape[1];
  launchRows(call, seeds.size, count, 1, [=] DET_BODY(int64_t row, int64_t begin, int64_t end) {
    const uint32_t key = mix(uint32_t(seeds.data[row]) ^ mix(stream + 1));
    for (int64_t at = begin; at < end; at += kLanes) {
      const Words bits = mix(mix(bitCast<Words>(laneIndices()) + uint32_t(at)) ^ key);
      store(y.data + row * count + at, convert<Floats>(bitCast<Ints>(bits >> 8)) * 0x1p-24f, end - at);
    }
  });
}

}  // namespace det::kernels
