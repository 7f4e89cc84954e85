// The filter gradient of a depthwise convolution. The lines are summed in slices that depend only on the
// shape, and the slices are added in order.
#include "cpu/convolution/depthwise_line.h"
#include "cpu/convolution/method.h"

namespace det::convolution {
namespace {

using namespace depthwise;

/// Bounds the partial sums.
constexpr int64_t kMaxSlices = 16;

/// Adds what one line of dy contributes to `sums`.
template <class Form>
void addLine(const Line& line, const float* lineDy, float* sums) {
  const int64_t channels = line.geometry.channels, stride = tapStride(line.geometry);
  const auto addTile = [&]<int kPixels>(auto runs, int64_t first, int64_t x,
                                        std::integral_constant<int, kPixels>) {
    const float* dy = lineDy + x * channels;
    forEachVector(channels, [&](int64_t channel, int64_t count) __attribute__((always_inline)) {
      Floats gradients[kPixels];
      DET_UNROLL
      for (int pixel = 0; pixel < kPixels; ++pixel)
        gradients[pixel] = load(dy + pixel * channels + channel, count);
      for (const auto& run : runs) {
        Floats taps[Form::kTaps] = {};
        Form::template forEachProduct<kPixels>(
            run.entries + first, channel, count,
            [&](int pixel, int tap, Floats value) { taps[tap] += value * gradients[pixel]; });
        float* to = sums + run.weights + channel;
        DET_UNROLL
        for (int tap = 0; tap < Form::kTaps; ++tap)
          store(to + tap * stride, load(to + tap * stride) + taps[tap]);
      }
    });
  };
  Table<Form>(line).forEachTile(addTile);
}

}  // namespace

void depthwiseFilterGradient(Device& device, const Format&, const FilterGradient& gradient) {
  const Geometry& geometry = gradient.geometry;
  const Sweep sweep = forwardSweep(geometry);
  const int64_t height = gradient.output.height, lines = gradient.batch * height;
  const Cut slices(lines, 1,
                   maximum(linesPerTask(geometry, gradient.output.width), divideUp(lines, kMaxSlices)));
  const int64_t stride = tapStride(geometry), size = geometry.taps() * stride;
  float* sums = device.workspace<float>(slices.blocks * size);
  device.parallelFor(slices.blocks, [&](int64_t slice, int thread) {
    const Map &input = gradient.input, &output = gradient.output;
    float* table = device.scratch<float>(thread, tableFloats(geometry));
    std::fill_n(sums + slice * size, size, 0.0f);
    const Range some = slices.block(slice);
    for (int64_t at = some.begin; at < some.end; ++at) {
      const Line line{geometry,     sweep,        gradient.x + at / height * input.size(),
                      input,        input.height, at % height,
                      output.width, table};
      withRuns(sweep.x, [&]<class Form>(Form) {
        addLine<Form>(line, gradient.dy + output.offset(0, at, 0), sums + slice * size);
      });
    }
  });
  for (int64_t slice = 1; slice < slices.blocks; ++slice) {
    for (int64_t at = 0; at < size; at += kLanes)
      store(sums + at, load(sums + at) + load(sums + slice * size + at));
  }
  for (int64_t channel = 0; channel < geometry.channels; ++channel) {
    for (int64_t tap = 0; tap < geometry.taps(); ++tap) {
      gradient.dw[channel * geometry.taps() + tap] = sums[tap * stride + channel];
    }
  }
}

}  // namespace det::convolution
