// Convolution with one filter a channel. The lanes hold channels, and the arithmetic is always float32.
//
// The packed filter is [tap y][tap x][channel], padded to whole vectors both ways, for either direction.
#include <algorithm>

#include "cpu/convolution/copy.h"
#include "cpu/convolution/method.h"
#include "cpu/convolution/partition.h"

namespace det::convolution {
namespace {

/// Neighbouring pixels share each weight's load, and hide the latency of each other's sums.
constexpr int kWidePixels = 8, kNarrowPixels = 3;

/// The multiplications that make a task worth handing to a thread.
constexpr int64_t kTaskProducts = 1 << 17;

/// Bounds the filter gradient's partial sums.
constexpr int64_t kMaxSlices = 64;

bool supports(const Geometry& geometry) {
  return geometry.groupChannels() == 1 && geometry.groupFilters() == 1;
}

int64_t tapStride(const Geometry& geometry) { return roundUp(geometry.channels, kLanes); }

int64_t packedFloats(const Format&, const Geometry& geometry, Direction) {
  return roundUp(geometry.taps(), kLanes) * tapStride(geometry);
}

void pack(Device&, const Format&, const Packing& packing, float* packed) {
  const Geometry& geometry = packing.geometry;
  transpose(packing.filter, geometry.taps(), geometry.channels, geometry.taps(), packed, tapStride(geometry));
}

/// The indices i below `count` for which `start + i × step` lies in [0, length).
Range inside(int64_t start, int64_t step, int64_t count, int64_t length) {
  if (start >= 0 && start + (count - 1) * step < length) return {0, count};
  const int64_t begin = minimum(count, divideUp(maximum<int64_t>(0, -start), step));
  return {begin, clamp(divideUp(length - start, step), begin, count)};
}

/// One line of a sweep's target.
struct Line {
  const Pass& pass;
  const Sweep& sweep;
  const float* packed;
  int64_t image, y;

  /// Computes kPixels steps from `x` on, whose taps must meet the padding alike.
  template <int kPixels>
  void convolvePixels(int64_t x) const {
    const Map source = pass.sourceMap(), target = pass.targetMap();
    const Epilogue epilogue = pass.epilogue;
    const int64_t top = sweep.y.source(y), left = sweep.x.source(x), channels = source.channels;
    const Range tapsY = inside(top, sweep.y.spacing, sweep.y.taps, source.height);
    const Range tapsX = inside(left, sweep.x.spacing, sweep.x.taps, source.width);
    const int64_t pixelStep = sweep.x.stride * channels, weightStride = tapStride(pass.geometry);
    int64_t pixels[kPixels];
    for (int pixel = 0; pixel < kPixels; ++pixel) {
      pixels[pixel] = target.offset(image, sweep.y.target(y), sweep.x.target(x + pixel));
    }

    const auto convolveVector = [&](int64_t channel, int64_t count) __attribute__((always_inline)) {
      Floats sums[kPixels][1] = {};
      for (int64_t i = tapsY.begin; i < tapsY.end; ++i) {
        const float* weights = packed + sweep.y.tap(i) * pass.geometry.x.taps * weightStride + channel;
        const float* values = pass.source + source.offset(image, top + i * sweep.y.spacing, 0);
        for (int64_t j = tapsX.begin; j < tapsX.end; ++j) {
          const Floats weight = load(weights + sweep.x.tap(j) * weightStride);
          const float* first = values + (left + j * sweep.x.spacing) * channels + channel;
          DET_UNROLL
          for (int pixel = 0; pixel < kPixels; ++pixel)
            sums[pixel][0] += load(first + pixel * pixelStep, count) * weight;
        }
      }
      epilogue.finish(sums, pixels, channel, count);
    };
    int64_t channel = 0;
    for (; channel + kLanes <= channels; channel += kLanes) convolveVector(channel, kLanes);
    if (channel < channels) convolveVector(channel, channels - channel);
  }

  void convolve(int64_t width) const {
    const auto fit = [&](int64_t x, int pixels) {
      const int64_t length = pass.sourceMap().width, last = x + pixels - 1;
      return last < width && sweep.x.fits(sweep.x.source(x), length) &&
             sweep.x.fits(sweep.x.source(last), length);
    };
    for (int64_t x = 0; x < width;) {
      if (fit(x, kWidePixels)) {
        convolvePixels<kWidePixels>(std::exchange(x, x + kWidePixels));
      } else if (fit(x, kNarrowPixels)) {
        convolvePixels<kNarrowPixels>(std::exchange(x, x + kNarrowPixels));
      } else {
        convolvePixels<1>(x++);
      }
    }
  }
};

int64_t linesPerTask(const Geometry& geometry, int64_t width) {
  return divideUp(kTaskProducts / geometry.taps() / geometry.channels + 1, width);
}

void convolve(Device& device, const Format&, const Pass& pass, const Images& images, const float* packed) {
  forEachSweep(pass.geometry, pass.direction, [&](const Sweep& sweep) {
    const int64_t height = sweep.y.steps(pass.targetMap().height),
                  width = sweep.x.steps(pass.targetMap().width);
    if (width == 0) return;
    const int64_t lines = images.count * height, grain = linesPerTask(pass.geometry, width);
    device.parallelFor(divideUp(lines, grain), [&](int64_t task, int) {
      const Range range = piece(task, grain, lines);
      for (int64_t line = range.begin; line < range.end; ++line) {
        Line{pass, sweep, packed, images[line / height], line % height}.convolve(width);
      }
    });
  });
}

/// The sum over `pixels` pixels of x × dy, for `count` channels.
DET_INLINE Floats correlate(const float* x, int64_t xStep, const float* dy, int64_t dyStep, int64_t pixels,
                            int64_t count) {
  constexpr int kChains = 4;
  Floats sums[kChains] = {};
  const auto product = [&](int64_t pixel) {
    return load(x + pixel * xStep, count) * load(dy + pixel * dyStep, count);
  };
  int64_t pixel = 0;
  for (; pixel + kChains <= pixels; pixel += kChains) {
    for (int chain = 0; chain < kChains; ++chain) sums[chain] += product(pixel + chain);
  }
  for (; pixel < pixels; ++pixel) sums[0] += product(pixel);
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

/// Adds what one line of dy contributes to `sums`, which is laid out like the packed filter.
void addLineGradient(const FilterGradient& gradient, int64_t image, int64_t y, float* sums) {
  const Geometry& geometry = gradient.geometry;
  const Sweep sweep = forwardSweep(geometry);
  const int64_t channels = geometry.channels, top = sweep.y.source(y), xStep = sweep.x.stride * channels;
  const Range tapsY = inside(top, sweep.y.spacing, sweep.y.taps, gradient.input.height);
  for (int64_t j = 0; j < sweep.x.taps; ++j) {
    const int64_t left = sweep.x.origin + j * sweep.x.spacing;
    const Range steps = inside(left, sweep.x.stride, gradient.output.width, gradient.input.width);
    if (steps.size() == 0) continue;
    const float* dy = gradient.dy + gradient.output.offset(image, y, steps.begin);
    for (int64_t i = tapsY.begin; i < tapsY.end; ++i) {
      const float* x = gradient.x + gradient.input.offset(image, top + i * sweep.y.spacing,
                                                          left + steps.begin * sweep.x.stride);
      float* tap = sums + (i * sweep.x.taps + j) * tapStride(geometry);
      const auto add = [&](int64_t at, int64_t count) __attribute__((always_inline)) {
        store(tap + at, load(tap + at) + correlate(x + at, xStep, dy + at, channels, steps.size(), count));
      };
      int64_t at = 0;
      for (; at + kLanes <= channels; at += kLanes) add(at, kLanes);
      if (at < channels) add(at, channels - at);
    }
  }
}

/// The lines are summed in slices that depend only on the shape, and the slices are added in order.
void filterGradient(Device& device, const Format&, const FilterGradient& gradient) {
  const Geometry& geometry = gradient.geometry;
  const int64_t height = gradient.output.height, lines = gradient.batch * height;
  const int64_t grain = maximum(linesPerTask(geometry, gradient.output.width), divideUp(lines, kMaxSlices));
  const int64_t slices = divideUp(lines, grain), stride = tapStride(geometry),
                size = geometry.taps() * stride;
  float* sums = device.workspace<float>(slices * size);
  device.parallelFor(slices, [&](int64_t slice, int) {
    std::fill_n(sums + slice * size, size, 0.0f);
    const Range range = piece(slice, grain, lines);
    for (int64_t line = range.begin; line < range.end; ++line) {
      addLineGradient(gradient, line / height, line % height, sums + slice * size);
    }
  });
  for (int64_t slice = 1; slice < slices; ++slice) {
    for (int64_t at = 0; at < size; at += kLanes)
      store(sums + at, load(sums + at) + load(sums + slice * size + at));
  }
  for (int64_t channel = 0; channel < geometry.channels; ++channel) {
    for (int64_t tap = 0; tap < geometry.taps(); ++tap) {
      gradient.dw[channel * geometry.taps() + tap] = sums[tap * stride + channel];
    }
  }
}

}  // namespace

constinit const Method kDepthwise{supports, packedFloats, pack, convolve, filterGradient};

}  // namespace det::convolution
