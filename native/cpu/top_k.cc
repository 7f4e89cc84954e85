// The highest scores of each row, in a stable order.
#include <algorithm>
#include <functional>

#include "kernels/kernels.h"
#include "launch.h"

namespace det::kernels {
namespace {

/// Keys order as their scores do, and among equal scores the lower index has the larger key.
uint64_t keyOf(float score, int64_t index) {
  const uint32_t bits = score == 0 ? 0 : bitCast<uint32_t>(score);
  return uint64_t(bits >> 31 ? ~bits : bits | 0x80000000u) << 32 | ~uint32_t(index);
}

int32_t indexOf(uint64_t key) { return int32_t(~uint32_t(key)); }

}  // namespace

/// scores [N, count], threshold [1] → i32 [N, k]: the indices of the highest scores above the threshold, by
/// score and then by index, padded with −1.
void topK(const Call& call) {
  const auto scores = call.input<float>(0, {kAny, kAny});
  const auto threshold = call.input<float>(1, {1});
  const auto picks = call.output<int32_t>(0, {scores.shape[0], kAny});
  const int64_t count = scores.shape[1], k = picks.shape[1];
  if (k == 0) return;
  call.device->parallelFor(scores.shape[0], [&](int64_t n, int thread) {
    const float* row = scores.data + n * count;
    uint64_t* keys = call.device->scratch<uint64_t>(thread, 2 * k + kLanes);
    int64_t held = 0;
    float bar = *threshold.data;
    // Cutting back to the best k raises the bar, and soon nearly every lane group fails it at a glance.
    const auto cut = [&] {
      std::nth_element(keys, keys + k - 1, keys + held, std::greater());
      held = k;
      bar = row[indexOf(keys[k - 1])];
    };
    for (int64_t at = 0; at < count; at += kLanes) {
      if (!any(load(row + at, count - at) > bar)) continue;
      for (int64_t index = at; index < minimum(at + kLanes, count); ++index) {
        if (row[index] > bar) keys[held++] = keyOf(row[index], index);
      }
      if (held >= 2 * k) cut();
    }
    if (held > k) cut();
    std::sort(keys, keys + held, std::greater());
    std::fill(std::transform(keys, keys + held, picks.data + n * k, indexOf), picks.data + (n + 1) * k, -1);
  });
}

}  // namespace det::kernels
