// Convolution with one filter a channel. The lanes hold channels, and the arithmetic is always float32.
//
// The packed filter is the same for either direction.
#include "cpu/convolution/copy.h"
#include "cpu/convolution/depthwise_line.h"
#include "cpu/convolution/method.h"

#ifdef DET_NEON
#include "cpu/arm/depthwise.h"
#endif

namespace det::convolution {
namespace {

using namespace depthwise;

bool supports(const Geometry& geometry) {
  return geometry.groupChannels() == 1 && geometry.groupFilters() == 1;
}

int64_t packedFloats(const Format&, const Geometry& geometry, Direction) {
  return roundUp(geometry.taps(), kLanes) * tapStride(geometry);
}

void pack(Device&, const Format&, const Packing& packing, float* packed) {
  const Geometry& geometry = packing.geometry;
  transpose(packing.filter, geometry.taps(), geometry.channels, geometry.taps(), packed, tapStride(geometry));
}

template <class Form>
void convolveRuns(const Line& line, const float* packed, const Epilogue epilogue, int64_t target) {
  const int64_t channels = line.geometry.channels, tapStep = line.sweep.x.tapStep * tapStride(line.geometry);
  const int64_t pixelStep = line.sweep.x.step * channels;
  const auto convolveTile = [&]<int kPixels>(auto runs, int64_t first, int64_t x,
                                             std::integral_constant<int, kPixels>) {
    int64_t pixels[kPixels];
    for (int pixel = 0; pixel < kPixels; ++pixel) pixels[pixel] = target + (x + pixel) * pixelStep;
#ifdef DET_NEON
    const int64_t done =
        arm::convolveVectorPairs<Form>(runs, first, packed, tapStep, channels, epilogue, pixels);
#else
    constexpr int64_t done = 0;
#endif
    forEachVector(channels - done, [&](int64_t channel, int64_t count) __attribute__((always_inline)) {
      channel += done;
      Floats sums[kPixels][1] = {};
      for (const auto& run : runs) {
        Floats weights[Form::kTaps];
        DET_UNROLL
        for (int tap = 0; tap < Form::kTaps; ++tap)
          weights[tap] = load(packed + run.weights + tap * tapStep + channel);
        Form::template forEachProduct<kPixels>(
            run.entries + first, channel, count,
            [&](int pixel, int tap, Floats value) { sums[pixel][0] += value * weights[tap]; });
      }
      epilogue.finish(sums, pixels, channel, count);
    });
  };
  Table<Form>(line).forEachTile(convolveTile);
}

void convolve(Device& device, const Format&, const Pass& pass, const Images& images, const float* packed) {
  forEachSweep(pass.geometry, pass.direction, [&](const Sweep& sweep) {
    const int64_t height = sweep.y.steps(pass.targetMap().height),
                  width = sweep.x.steps(pass.targetMap().width);
    if (width == 0) return;
    const Cut lines(images.count * height, 1, linesPerTask(pass.geometry, width));
    const Map& source = pass.sourceMap();
    device.parallelFor(lines.blocks, [&](int64_t task, int thread) {
      float* table = device.scratch<float>(thread, tableFloats(pass.geometry));
      const Range some = lines.block(task);
      for (int64_t line = some.begin; line < some.end; ++line) {
        const int64_t image = images[line / height], y = line % height;
        convolveLine({pass.geometry, sweep, pass.source + image * source.size(), source, source.height, y,
                      width, table},
                     packed, pass.epilogue, pass.targetMap().offset(image, sweep.y.target(y), sweep.x.first));
      }
    });
  });
}

}  // namespace

void depthwise::convolveLine(const Line& line, const float* packed, const Epilogue& epilogue,
                             int64_t target) {
  withRuns(line.sweep.x, [&]<class Form>(Form) { convolveRuns<Form>(line, packed, epilogue, target); });
}

constinit const Method kDepthwise{supports, packedFloats, pack, convolve, depthwiseFilterGradient};

}  // namespace det::convolution
