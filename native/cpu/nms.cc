// Greedy non-maximum suppression within groups.
#include <algorithm>

#include "kernels/kernels.h"
#include "kernels/overlap.h"
#include "launch.h"

namespace det::kernels {
namespace {

/// Groups are dealt into this many shelves, so that a box meets few kept boxes of other groups.
constexpr int kShelves = 128;

/// The kept boxes of some groups, in planes that lie `stride` apart: four of coordinates, then these.
struct Shelf {
  enum Plane { kShare = 4, kGroup, kPlanes };
  float* planes = nullptr;
  int64_t stride = 0, count = 0;

  void add(const float* box, float share, int32_t group) {
    const float fields[kPlanes] = {box[0], box[1], box[2], box[3], share, bitCast<float>(group)};
    for (int plane = 0; plane < kPlanes; ++plane) planes[plane * stride + count] = fields[plane];
    ++count;
  }

  bool suppresses(const BoxLanes& box, float share, int32_t group, float threshold) const {
    for (int64_t at = 0; at < count; at += kLanes) {
      const BoxLanes kept = BoxLanes::fromPlanes(planes + at, stride, kLanes);
      const Floats shared = box.intersection(kept);
      if (!any(shared > share + load(planes + kShare * stride + at))) continue;
      const Ints groups = bitCast<Ints>(load(planes + kGroup * stride + at));
      if (any((groups == group) & (box.iou(kept, shared) > threshold))) return true;
    }
    return false;
  }
};

/// Gives each shelf room for its boxes, in whole lane groups that start as empty boxes.
void buildShelves(std::span<Shelf> shelves, std::span<const int32_t> groups, int64_t limit, Device& device,
                  int thread) {
  for (const int32_t group : groups) {
    if (group >= 0) ++shelves[group % kShelves].stride;
  }
  int64_t values = 0;
  for (Shelf& shelf : shelves) {
    shelf.stride = roundUp(minimum(shelf.stride, limit), kLanes);
    values += Shelf::kPlanes * shelf.stride;
  }
  float* memory = device.scratch<float>(thread, values);
  std::fill_n(memory, values, 0.f);
  for (Shelf& shelf : shelves) shelf.planes = std::exchange(memory, memory + Shelf::kPlanes * shelf.stride);
}

}  // namespace

/// boxes [N, count, 4], best first, groups i32 [N, count] (negative for padding) → i32 [N, limit]: the
/// indices of the first boxes that no kept box of their group overlaps by more than `iou`, padded with −1.
void nms(const Call& call) {
  const auto boxes = call.input<float>(0, {kAny, kAny, 4});
  const int64_t batch = boxes.shape[0], count = boxes.shape[1];
  const auto groups = call.input<int32_t>(1, {batch, count});
  const auto picks = call.output<int32_t>(0, {batch, kAny});
  const int64_t limit = picks.shape[1];
  const float threshold = call.attributes.number("iou");
  require(threshold >= 0 && threshold <= 1, "iou must be from 0 to 1");
  // The IoU exceeds t when the intersection exceeds t / (1 + t) of the two areas' sum. A hair less than that
  // rules out nearly every pair with no division, and leaves the close calls to the IoU itself.
  const float shareOfArea = 0.999f * threshold / (1 + threshold);
  call.device->parallelFor(batch, [&](int64_t n, int thread) {
    Shelf shelves[kShelves];
    buildShelves(shelves, {groups.data + n * count, size_t(count)}, limit, *call.device, thread);
    int64_t kept = 0;
    for (int64_t index = 0; index < count && kept < limit; ++index) {
      const int32_t group = groups.data[n * count + index];
      if (group < 0) continue;
      const float* box = boxes.data + (n * count + index) * 4;
      const float share = shareOfArea * (box[2] - box[0]) * (box[3] - box[1]);
      Shelf& shelf = shelves[group % kShelves];
      if (shelf.suppresses(BoxLanes::of(box), share, group, threshold)) continue;
      shelf.add(box, share, group);
      picks.data[n * limit + kept++] = int32_t(index);
    }
    for (; kept < limit; ++kept) picks.data[n * limit + kept] = -1;
  });
}

}  // namespace det::kernels
