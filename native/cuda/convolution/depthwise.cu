// Convolutions with one channel a group. They have no product worth a tensor core: a thread takes a channel.
#include "cuda/convolution/methods.h"
#include "cuda/launch.h"

namespace det::convolution {
namespace {

/// A thread of the filter gradient sums at least this many pixels, in at most this many splits.
constexpr int64_t kLeastPixels = 32, kMostSplits = 1024;

/// Where a tap reads the source for a target position. It is negative if it reads nothing.
DET_INLINE int sourceOf(const Window& window, Direction direction, int position, int tap) {
  const int stride = int(window.stride), offset = tap * int(window.dilation) - int(window.padding);
  if (direction == Direction::forward) return position * stride + offset;
  const int reach = position - offset;
  return stride == 1 ? reach : reach % stride == 0 ? reach / stride : -1;
}

}  // namespace

void packDepthwise(const Call& call, const Packing& packing) {
  const int64_t taps = packing.geometry.taps(), channels = packing.geometry.channels;
  const float* filter = packing.filter;
  float* packed = reinterpret_cast<float*>(packing.packed.data);
  launchRows(call, taps, channels, 1, [=] DET_BODY(int64_t tap, int64_t channel, int64_t) {
    packed[tap * channels + channel] = filter[channel * taps + tap];
  });
}

void convolveDepthwise(const Call& call, const Pass& pass) {
  checkReach(pass);
  const Map from = pass.sourceMap(), to = pass.targetMap();
  const int pixels = narrow(pass.batch * to.pixels());
  launchRows(call, pixels, to.channels, 1, [=] DET_BODY(int64_t pixel, int64_t channel, int64_t) {
    const int line = int(pixel) / int(to.width), image = line / int(to.height);
    const int64_t target = pixel * to.channels;
    if (!isCounted(pass.counts, pass.batch, image)) {
      pass.epilogue.output[target + channel] = 0;
      return;
    }
    const Geometry& geometry = pass.geometry;
    const float* weights = reinterpret_cast<const float*>(pass.packed.data) + channel;
    float sum[1][1] = {};
    for (int i = 0; i < geometry.y.taps; ++i) {
      const int y = sourceOf(geometry.y, pass.direction, line % int(to.height), i);
      for (int j = 0; j < geometry.x.taps; ++j, weights += to.channels) {
        const int x = sourceOf(geometry.x, pass.direction, int(pixel) % int(to.width), j);
        if (from.contains(y, x)) sum[0][0] += pass.source[from.offset(image, y, x) + channel] * *weights;
      }
    }
    pass.epilogue.finish(sum, &target, channel);
  });
}

void filterGradientDepthwise(const Call& call, const FilterGradient& g) {
  checkReach(g);
  const int pixels = narrow(g.batch * g.output.pixels());
  const int64_t taps = g.geometry.taps(), channels = g.geometry.channels;
  const int64_t splitPixels = maximum(divideUp(pixels, kMostSplits), kLeastPixels);
  const int64_t splits = divideUp(pixels, splitPixels);
  float* partial = workspace<float>(call, splits * channels * taps);
  launchRows(call, splits * taps, channels, 1, [=] DET_BODY(int64_t row, int64_t channel, int64_t) {
    const int split = int(row / taps), tap = int(row % taps), across = int(g.geometry.x.taps);
    const int width = int(g.output.width), height = int(g.output.height);
    const int first = int(split * splitPixels), end = int(minimum<int64_t>(first + splitPixels, pixels));
    float sum = 0;
    for (int pixel = first; pixel < end; ++pixel) {
      const int y = sourceOf(g.geometry.y, Direction::forward, pixel / width % height, tap / across);
      const int x = sourceOf(g.geometry.x, Direction::forward, pixel % width, tap % across);
      if (!g.input.contains(y, x)) continue;
      sum += g.x[g.input.offset(pixel / width / height, y, x) + channel] * g.dy[pixel * channels + channel];
    }
    partial[(split * channels + channel) * taps + tap] = sum;
  });
  addSplits(call, partial, splits, channels * taps, g.dw);
}

}  // namespace det::convolution
