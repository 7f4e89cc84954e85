// Convolutions with one channel a group. They have no product worth a tensor core: a thread takes a few
// channels.
#include "cuda/convolution/methods.h"
#include "cuda/convolution/target.h"
#include "cuda/launch.h"
#include "cuda/reduce.h"

namespace det::convolution {
namespace {

using gpu::Divisor;

constexpr int kWidest = 8;
/// A thread of the filter gradient sums at least this many pixels, in at most this many splits.
constexpr int64_t kLeastPixels = 16, kMostSplits = 2048;
/// A thread reads this many taps or pixels before it uses the first.
constexpr int kTogether = 3;

/// How taps reach from the target's positions into the source, along one axis.
struct Axis {
  int source, padding, dilation;
  bool isForward;
  Divisor taps, stride, target;

  Axis(const Window& window, int64_t sourceExtent, int64_t targetExtent, Direction direction)
      : source(int(sourceExtent)),
        padding(int(window.padding)),
        dilation(int(window.dilation)),
        isForward(direction != Direction::dataGradient),
        taps(int(window.taps)),
        stride(int(window.stride)),
        target(int(targetExtent)) {}

  /// Where a tap reads the source for a target position, or −1 if it reads nothing.
  DET_INLINE int sourceOf(int position, int tap) const {
    const int offset = tap * dilation - padding;
    int at = position * stride.value() + offset;
    if (!isForward) {
      const auto [quotient, remainder] = stride.divide(maximum(position - offset, 0));
      at = position >= offset && remainder == 0 ? quotient : -1;
    }
    return tap < taps.value() && at >= 0 && at < source ? at : -1;
  }
};

/// Reads kWidth channels of several pixels, with zeros for those that are negative.
template <int kWidth>
DET_INLINE void readPixels(StoredInput map, const int (&pixels)[kTogether], int channels, int channel,
                           float (&values)[kTogether][kWidth]) {
  withType(map, [&](StoredInput typed) {
    DET_UNROLL
    for (int at = 0; at < kTogether; ++at) {
      DET_UNROLL
      for (int c = 0; c < kWidth; ++c) values[at][c] = 0;
      if (pixels[at] >= 0) typed.read(int64_t(pixels[at]) * channels + channel, values[at]);
    }
  });
}

/// The widest load has four floats. So that a warp's loads cover whole sectors, each tap of a packed filter
/// has the first half of every thread's kWidest channels, and then the second halves.
constexpr int kHalf = kWidest / 2;

DET_INLINE int placeInTap(int channel, int channels) {
  if (channels % kWidest != 0) return channel;
  return channel / kHalf % 2 * (channels / 2) + channel / kWidest * kHalf + channel % kHalf;
}

template <int kWidth>
DET_INLINE void readWeights(const std::byte* filter, const int (&taps)[kTogether], int channels, int packet,
                            float (&weights)[kTogether][kWidth]) {
  constexpr int kPart = kWidth == kWidest ? kHalf : kWidth;
  DET_UNROLL
  for (int part = 0; part < kWidth / kPart; ++part) {
    float some[kTogether][kPart];
    readPixels({filter}, taps, channels, part * (channels / 2) + packet * kPart, some);
    DET_UNROLL
    for (int at = 0; at < kTogether * kPart; ++at)
      weights[at / kPart][part * kPart + at % kPart] = some[at / kPart][at % kPart];
  }
}

template <int kWidth>
DET_INLINE void addProducts(float (&sums)[kWidth], const float (&a)[kTogether][kWidth],
                            const float (&b)[kTogether][kWidth]) {
  DET_UNROLL
  for (int at = 0; at < kTogether * kWidth; ++at) {
    sums[at % kWidth] += a[at / kWidth][at % kWidth] * b[at / kWidth][at % kWidth];
  }
}

template <int kWidth>
struct Convolve {
  Axis y, x;
  StoredInput source;
  const std::byte* filter;
  Divisor packets;
  Target target;

  __device__ void operator()(int64_t index) const {
    const auto [pixel, packet] = packets.divide(int(index));
    const auto [line, column] = x.target.divide(pixel);
    const auto [image, row] = y.target.divide(line);
    const TargetPixel own[1] = {target.pixel(pixel)};
    float sums[1][kWidth] = {};
    _Pragma("unroll 1") for (int i = 0; i < y.taps.value() && own[0].isComputed(); ++i) {
      const int down = y.sourceOf(row, i);
      _Pragma("unroll 1") for (int j = 0; j < x.taps.value() && down >= 0; j += kTogether) {
        int pixels[kTogether], taps[kTogether];
        DET_UNROLL
        for (int at = 0; at < kTogether; ++at) {
          const int across = x.sourceOf(column, j + at);
          pixels[at] = across < 0 ? -1 : (image * y.source + down) * x.source + across;
          taps[at] = across < 0 ? -1 : i * x.taps.value() + j + at;
        }
        float values[kTogether][kWidth], weights[kTogether][kWidth];
        readWeights(filter, taps, target.channels, packet, weights);
        readPixels(source, pixels, target.channels, packet * kWidth, values);
        addProducts(sums[0], values, weights);
      }
    }
    target.finish(sums, own, packet * kWidth);
  }
};

/// A thread sums one tap over the pixels of one split, into `partial` [splits, taps, channels].
template <int kWidth>
struct SumTap {
  Axis y, x;
  StoredInput input, gradient;
  std::byte* partial;
  Divisor packets;
  int pixels, splitPixels;

  __device__ void operator()(int64_t index) const {
    const auto [task, packet] = packets.divide(int(index));
    const auto [band, j] = x.taps.divide(task);
    const auto [split, i] = y.taps.divide(band);
    const int end = minimum((split + 1) * splitPixels, pixels), channels = packets.value() * kWidth;
    float sums[kWidth] = {};
    _Pragma("unroll 1") for (int first = split * splitPixels; first < end; first += kTogether) {
      int inputs[kTogether], outputs[kTogether];
      DET_UNROLL
      for (int at = 0; at < kTogether; ++at) {
        const auto [line, column] = x.target.divide(first + at);
        const auto [image, row] = y.target.divide(line);
        const int down = y.sourceOf(row, i), across = x.sourceOf(column, j);
        const bool counts = first + at < end && down >= 0 && across >= 0;
        inputs[at] = counts ? (image * y.source + down) * x.source + across : -1;
        outputs[at] = counts ? first + at : -1;
      }
      float values[kTogether][kWidth], slopes[kTogether][kWidth];
      readPixels(input, inputs, channels, packet * kWidth, values);
      readPixels(gradient, outputs, channels, packet * kWidth, slopes);
      addProducts(sums, values, slopes);
    }
    StoredOutput{partial}.write(index * kWidth, sums);
  }
};

void transpose(const Call& call, const float* from, int64_t rows, int64_t columns, float* to) {
  const Divisor height(narrow(rows));
  launch(call, narrow(rows * columns), 1, [=] DET_BODY(int64_t index) {
    const auto [column, row] = height.divide(int(index));
    to[index] = from[row * columns + column];
  });
}

}  // namespace

void packDepthwise(const Call& call, const Packing& packing) {
  const Divisor channels(narrow(packing.geometry.channels));
  const int64_t taps = packing.geometry.taps();
  const float* from = packing.filter;
  float* to = reinterpret_cast<float*>(packing.packed.data);
  launch(call, narrow(taps * channels.value()), 1, [=] DET_BODY(int64_t index) {
    const auto [tap, channel] = channels.divide(int(index));
    to[index - channel + placeInTap(channel, channels.value())] = from[channel * taps + tap];
  });
}

void convolveDepthwise(const Call& call, const Pass& pass) {
  checkReach(pass);
  const Map &from = pass.sourceMap(), &to = pass.targetMap();
  narrow(pass.batch * from.pixels());
  withWidth<kWidest>(to.channels, [&](auto width) {
    launch(call, narrow(pass.batch * to.size() / width), 1,
           Convolve<width>{{pass.geometry.y, from.height, to.height, pass.direction},
                           {pass.geometry.x, from.width, to.width, pass.direction},
                           pass.source,
                           reinterpret_cast<const std::byte*>(pass.packed.data),
                           Divisor(int(to.channels / width)),
                           Target(call, pass)});
  });
}

void filterGradientDepthwise(const Call& call, const FilterGradient& g) {
  checkReach(g);
  narrow(g.batch * g.input.pixels());
  const int pixels = narrow(g.batch * g.output.pixels());
  const int64_t taps = g.geometry.taps(), channels = g.geometry.channels, size = taps * channels;
  const int64_t splitPixels = maximum(divideUp(pixels, kMostSplits), kLeastPixels);
  const int64_t splits = divideUp(pixels, splitPixels);
  float* partial = workspace<float>(call, (splits + 1) * size);
  float* total = partial + splits * size;
  withWidth<kWidest>(channels, [&](auto width) {
    launch(call, narrow(splits * size / width), 1,
           SumTap<width>{{g.geometry.y, g.input.height, g.output.height, Direction::forward},
                         {g.geometry.x, g.input.width, g.output.width, Direction::forward},
                         g.x,
                         g.dy,
                         reinterpret_cast<std::byte*>(partial),
                         Divisor(int(channels / width)),
                         pixels,
                         int(splitPixels)});
  });
  gpu::sumRows(call, partial, splits, size, total);
  transpose(call, total, taps, channels, g.dw);
}

}  // namespace det::convolution
