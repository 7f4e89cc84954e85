// Greedy non-maximum suppression within groups.
#include "kernels/kernels.h"
#include "kernels/overlap.h"
#include "launch.h"

namespace det::kernels {

/// boxes [N, count, 4], best first, groups i32 [N, count] (negative for padding) → i32 [N, limit]: the
/// indices of the first boxes that no kept box of their group overlaps by more than `iou`, padded with −1.
void nms(const Call& call) {
  const auto boxes = call.input<float>(0, {kAny, kAny, 4});
  const int64_t batch = boxes.shape[0], count = boxes.shape[1];
  const auto groups = call.input<int32_t>(1, {batch, count});
  const auto picks = call.output<int32_t>(0, {batch, kAny});
  const int64_t limit = picks.shape[1];
  const float threshold = call.attributes.number("iou");
  call.device->parallelFor(batch, [&](int64_t n, int thread) {
    // The kept boxes lie in four planes of coordinates and one of groups.
    float* planes = call.device->scratch<float>(thread, 5 * limit);
    int32_t* keptGroups = reinterpret_cast<int32_t*>(planes + 4 * limit);
    int64_t kept = 0;
    const auto suppressed = [&](const BoxLanes& box, int32_t group) {
      for (int64_t at = 0; at < kept; at += kLanes) {
        const BoxLanes others = BoxLanes::fromPlanes(planes + at, limit, kept - at);
        const Floats shared = load(keptGroups + at, kept - at) == group ? box.intersection(others) : Floats{};
        if (any(shared > 0.f) && any(box.iou(others, shared) > threshold)) return true;
      }
      return false;
    };
    for (int64_t index = 0; index < count && kept < limit; ++index) {
      const float* box = boxes.data + (n * count + index) * 4;
      const int32_t group = groups.data[n * count + index];
      if (group < 0 || suppressed(BoxLanes::of(box), group)) continue;
      for (int plane = 0; plane < 4; ++plane) planes[plane * limit + kept] = box[plane];
      keptGroups[kept] = group;
      picks.data[n * limit + kept++] = int32_t(index);
    }
    for (; kept < limit; ++kept) picks.data[n * limit + kept] = -1;
  });
}

}  // namespace det::kernels
