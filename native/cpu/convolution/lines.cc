// A network's first layer, in 16 bits. Its patches are so short, and overlap so much, that encoding each
// would take as long as multiplying it. So the lines under a line of the target are encoded once, with one
// step, and the patches are read where they lie. An image's values are all of one magnitude, so that loses
// little.
//
// A word pairs two neighbouring values. The packed filter is one chunk of [tap y][word of a run].
#include "cpu/convolution/method.h"
#include "cpu/convolution/numbers.h"
#include "cpu/convolution/shallow.h"
#include "kernels/math.h"

namespace det::convolution {
namespace {

constexpr int64_t kMostChannels = 4;

using Shorts = int16_t __attribute__((vector_size(2 * kLanes)));

/// The words that hold a patch's values in one line.
int64_t runWords(const Geometry& geometry) { return divideUp(geometry.x.taps * geometry.channels, 2); }

ProductLayout layoutOf(const Geometry& geometry) {
  return {kPairs, 2 * roundUp(geometry.y.taps * runWords(geometry), kLanes), geometry.filters};
}

bool supports(const Geometry& geometry) {
  const auto& [y, x] = std::pair(geometry.y, geometry.x);
  return kHasPairs && geometry.channels <= kMostChannels && geometry.groups == 1 && x.dilation == 1 &&
         x.taps > 1 && x.stride <= x.taps && x.padding < x.taps && x.stride * geometry.channels % 2 == 0 &&
         y.taps * x.taps <= kChunk && layoutOf(geometry).chunks() == 1;
}

int64_t packedFloats(const Format& format, const Geometry& geometry, Direction direction) {
  require(format.paired && direction == Direction::forward, "the algorithm runs only forward, in 16 bits");
  return layoutOf(geometry).size();
}

void pack(Device& device, const Format&, const Packing& packing, float* packed) {
  const Geometry& geometry = packing.geometry;
  const ProductLayout layout = layoutOf(geometry);
  const int64_t run = geometry.x.taps * geometry.channels;
  device.parallelFor(divideUp(layout.columns, kStrip), [&](int64_t task, int thread) {
    const Range columns = piece(task, kStrip, layout.columns);
    float* strip = device.scratch<float>(thread, kStripSize);
    std::fill_n(strip, layout.depth * kStripStride, 0.f);
    for (int64_t at = 0; at < geometry.filterSize(); ++at) {
      // The format pairs each of kLanes lines with the line kLanes further on.
      const int64_t word = at / run * runWords(geometry) + at % run / 2;
      float* line = strip + (word + (word / kLanes + at % run % 2) * kLanes) * kStripStride;
      for (int64_t column = columns.begin; column < columns.end; ++column)
        line[column - columns.begin] = packing.filter[column * geometry.filterSize() + at];
    }
    encodePanels(layout, 0, columns, strip, packed);
  });
}

/// The largest magnitude. As integers, the bits of NaN are above all others.
int32_t largestBits(const float* values, int64_t count) {
  Ints most{};
  for (int64_t at = 0; at < count; at += kLanes)
    most = maximum(most, bitCast<Ints>(absolute(load(values + at, count - at))));
  int32_t bits = 0;
  for (int lane = 0; lane < kLanes; ++lane) bits = maximum(bits, most[lane]);
  return bits;
}

/// Writes zeros up to the end of the last vector.
void encode(const float* values, int64_t count, float factor, int16_t* to) {
  for (int64_t at = 0; at < count; at += kLanes) {
    const Shorts rounded = convert<Shorts>(Int16::pair(load(values + at, count - at) * factor, Floats{}));
    memcpy(to + at, &rounded, sizeof rounded);
  }
}

void convolve(Device& device, const Format&, const Pass& pass, const Images& images, const float* packed) {
  const Geometry& geometry = pass.geometry;
  const Map &source = pass.sourceMap(), &target = pass.targetMap();
  const ProductLayout layout = layoutOf(geometry);
  const Axis down = forwardAxis(geometry.y);
  const int64_t length = source.width * source.channels, margin = geometry.x.padding * source.channels;
  const int64_t pixelWords = geometry.x.stride * source.channels / 2;
  const int64_t lineWords =
      kLanes + maximum(divideUp(margin + length, 2), target.width * pixelWords + runWords(geometry));
  // A patch's L2 norm then stays under twice the filter's, so no sum overflows.
  const float levels = minimum(Int16::kNorm, 1.99f * Int16::kNorm / sqrtf(float(geometry.filterSize())));

  const auto convolveLine = [&](int64_t image, int64_t y, float* words) {
    const Range taps = inside(down.source(y), down.spacing, down.taps, source.height);
    const auto lineAt = [&](int64_t tap) {
      return pass.source + source.offset(image, down.source(y) + tap * down.spacing, 0);
    };
    int32_t bits = bitCast<int32_t>(1e-30f);
    for (int64_t tap = taps.begin; tap < taps.end; ++tap)
      bits = maximum(bits, largestBits(lineAt(tap), length));
    const float step = bitCast<float>(bits) / levels;
    for (int64_t tap = 0; tap < down.taps; ++tap) {
      float* line = words + tap * lineWords;
      if (tap >= taps.begin && tap < taps.end) {
        encode(lineAt(tap), length, 1 / step, reinterpret_cast<int16_t*>(line) + margin);
      } else {
        std::fill_n(line, lineWords, 0.f);
      }
    }
    multiplyPairedLine({words, step, target.width, pixelWords, runWords(geometry), down.taps, lineWords},
                       layout, packed, pass.epilogue, target.offset(image, y, 0));
  };
  const Cut lines(images.count * target.height, 1,
                  divideUp(kTaskProducts, target.width * layout.depth * layout.columns));
  device.parallelFor(lines.blocks, [&](int64_t task, int thread) {
    float* words = device.scratch<float>(thread, down.taps * lineWords);
    std::fill_n(words, down.taps * lineWords, 0.f);
    const Range some = lines.block(task);
    for (int64_t line = some.begin; line < some.end; ++line)
      convolveLine(images[line / target.height], line % target.height, words);
  });
}

}  // namespace

constinit const Method kStem{supports, packedFloats, pack, convolve, directFilterGradient};

}  // namespace det::convolution
