// Rounds a filter to 8 bits, with its input's steps folded in.
#include "cpu/quantized/filter.h"

#include "cpu/launch.h"
#include "kernels/kernels.h"

namespace det::quantized {
namespace {

struct Packer {
  Geometry geometry;
  FilterLayout layout;
  const float *filter, *bias;
  Grid grid;
  float* packed;

  /// Writes one filter's weights times their channels' steps, as [run][word][kWordBytes].
  void scaleWeights(int64_t index, float* scaled) const {
    const float* weights = filter + index * geometry.filterSize();
    const int64_t channels = geometry.channels;
    for (int64_t run = 0; run < layout.runs; ++run) {
      float* to = scaled + run * layout.runWords * kWordBytes;
      for (int64_t tap = 0; tap < layout.runLength; tap += channels, weights += channels) {
        for (int64_t channel = 0; channel < channels; ++channel)
          to[tap + channel] = weights[channel] * grid.steps[channel];
      }
    }
  }

  void packFilter(int64_t index, float* scaled) const {
    const int64_t size = layout.words() * kWordBytes;
    std::fill_n(scaled, size, 0.f);
    if (index < geometry.filters) scaleWeights(index, scaled);
    float reach = 0;
    for (int64_t at = 0; at < size; at += 2) {
      const float first = scaled[at], second = scaled[at + 1];
      reach = maximum(reach, maximum(maximum(std::abs(first), std::abs(second)), std::abs(first + second)));
    }
    const float factor = reach > 0 ? kLargestWeight / reach : 0;

    const int64_t firstFilter = index / kPanel * kPanel, stride = layout.panelWidth(firstFilter) * kWordBytes;
    int8_t* word = reinterpret_cast<int8_t*>(packed + layout.panel(firstFilter) + index - firstFilter);
    int32_t offset = 0;
    for (int64_t run = 0; run < layout.runs; ++run) {
      for (int64_t at = 0, channel = 0; at < layout.runWords * kWordBytes; ++at) {
        // Adding this leaves the nearest whole number in the low bits.
        const int8_t weight = int8_t(bitCast<uint32_t>(*scaled++ * factor + 0x1.8p23f));
        word[at % kWordBytes] = weight;
        offset -= weight * (zeroByte(grid.zeros[channel]) - kValueBias);
        if (++channel == geometry.channels) channel = 0;
        if (at % kWordBytes == kWordBytes - 1) word += stride;
      }
    }
    memcpy(packed + layout.offsets() + index, &offset, sizeof offset);
    packed[layout.scales() + index] = reach / kLargestWeight;
    packed[layout.biases() + index] = bias && index < geometry.filters ? bias[index] : 0;
  }
};

}  // namespace
}  // namespace det::quantized

namespace det::kernels {

/// filter [K, R, S, C], bias [K]?, the input's grid [2, C] → packed u8, as quantized/filter.h describes.
/// Attributes: the geometry. A filter that came from such weights, times any factor, gives them back.
void packQuantizedFilter(const Call& call) {
  using namespace quantized;
  const auto filter = call.input<float>(0, {kAny, kAny, kAny, kAny});
  const double kernel[] = {double(filter.shape[1]), double(filter.shape[2])};
  const Geometry geometry =
      convolution::readGeometry(call.attributes, kernel, filter.shape[3], filter.shape[0]);
  const FilterLayout layout(geometry);
  const Packer packer{geometry,
                      layout,
                      filter.data,
                      call.optional<float>(1, {geometry.filters}).data,
                      Grid::of(call, 2, geometry.channels),
                      reinterpret_cast<float*>(call.output<uint8_t>(0, {layout.bytes()}).data)};
  call.device->parallelFor(layout.filters / kChannelUnit, [&](int64_t task, int thread) {
    float* scaled = call.device->scratch<float>(thread, layout.words() * kWordBytes);
    for (int64_t index = 0; index < kChannelUnit; ++index)
      packer.packFilter(task * kChannelUnit + index, scaled);
  });
}

}  // namespace det::kernels
