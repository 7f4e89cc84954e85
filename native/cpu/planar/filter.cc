#include "cpu/planar/filter.h"

#include "cpu/planar/transposition.h"
#include "kernels/kernels.h"

namespace det::planar {

void FilterLayout::pack(float* weights, Range filters, const float* bias, float* packed) const {
  const int64_t count = taps * words;
  const Floats norms = encode(weights, 2 * count, weights);
  store(weights + count * kLanes, norms * (1 / (Int16::kNorm * Int16::kNorm)));
  store(weights + (count + 1) * kLanes, bias ? load(bias + filters.begin, filters.size()) : Floats{});
  for (int64_t first = 0; first < filters.size(); first += kFilters) {
    float* panel = packed + (filters.begin + first) / kFilters * panelSize();
    for (int64_t line = 0; line < count + 2; ++line)
      memcpy(panel + line * kFilters, weights + line * kLanes + first, kFilters * sizeof(float));
  }
}

}  // namespace det::planar

namespace det::kernels {

/// filter [K, R, S, C], bias [K]? → packed u8, as planar/filter.h describes.
void packPlanarFilter(const Call& call) {
  using namespace planar;
  const auto filter = call.input<float>(0, {kAny, kAny, kAny, kAny});
  const int64_t filters = filter.shape[0], channels = filter.shape[3];
  const FilterLayout layout(filter.shape[1] * filter.shape[2], channels, filters);
  const float* bias = call.optional<float>(1, {filters}).data;
  uint8_t* packed = call.output<uint8_t>(0, {layout.bytes()}).data;
  require(uintptr_t(packed) % sizeof(float) == 0, "the packed filter must be aligned to 4 bytes");
  call.device->parallelFor(divideUp(filters, kLanes), [&](int64_t task, int thread) {
    const Range some = convolution::piece(task, kLanes, filters);
    const int64_t depth = layout.taps * channels, tapFloats = 2 * layout.words * kLanes;
    float* weights = call.device->scratch<float>(thread, layout.taps * tapFloats + kLanes * kLanes);
    for (int64_t tap = 0; tap < layout.taps; ++tap)
      rowsToLanes(filter.data + some.begin * depth + tap * channels, depth, some.size(), channels,
                  weights + tap * tapFloats);
    layout.pack(weights, some, bias, reinterpret_cast<float*>(packed));
  });
}

}  // namespace det::kernels
