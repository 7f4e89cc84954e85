// With few channels, copying a patch costs more than multiplying it. Here a tile is some pixels that lie at
// even steps, and its sums never leave the registers before the epilogue.
#include "cpu/convolution/shallow.h"

#include "cpu/convolution/finish.h"
#include "cpu/convolution/numbers.h"

namespace det::convolution {
namespace {

/// A tile of one vector needs more rows to keep the multipliers busy.
constexpr int kNarrowRows = 8;
/// The fewest that keep them busy in a wider tile.
constexpr int kRemainderRows = 4;

/// These pixels' patches stay in the cache while the panels pass them.
constexpr int64_t kBlockPixels = kTileRows * kNarrowRows;

/// A loop over the source and, in step with it, over a panel.
struct Walk {
  int64_t count, sourceStep, panelStep;
};

/// Pixels whose taps meet the padding alike. A patch is `lines` of `runs` of `length` consecutive values.
struct Stretch {
  const float *source, *panel;
  int64_t target, pixels, targetStep;
  int64_t sourceStep = 0, length = 0;
  Walk lines = {1, 0, 0}, runs = {1, 0, 0};
  /// For 16-bit values: each pixel's step, and how far past `panel` its columns' steps lie.
  const float* scales = nullptr;
  int64_t scaleStride = 0, scalesOffset = 0;
};

/// The sums of the stretch's first pixels.
template <class Number, int kRows, int kVectors>
DET_INLINE void sumPatches(const Stretch& stretch, typename Number::Sums (&result)[kRows][kVectors]) {
  typename Number::Sums sums[kRows][kVectors] = {};
  const int64_t step = stretch.sourceStep;
  for (int64_t line = 0; line < stretch.lines.count; ++line) {
    for (int64_t run = 0; run < (Number::kPaired ? 1 : stretch.runs.count); ++run) {
      const float* values = stretch.source + line * stretch.lines.sourceStep + run * stretch.runs.sourceStep;
      const float* panel = stretch.panel + line * stretch.lines.panelStep + run * stretch.runs.panelStep;
      for (const float* end = values + stretch.length; values != end; ++values, panel += kPanel)
        multiplyWord<Number>(sums, values, step, panel);
    }
  }
  DET_UNROLL
  for (int index = 0; index < kRows * kVectors; ++index)
    result[index / kVectors][index % kVectors] = sums[index / kVectors][index % kVectors];
}

template <class Number, int kRows, int kVectors>
__attribute__((noinline)) void sumApart(const Stretch& stretch,
                                        typename Number::Sums (&result)[kRows][kVectors]) {
  sumPatches<Number>(stretch, result);
}

/// Takes tiles off the front of the stretch, and leaves at least `kept` pixels. A lone vector may hold just
/// `count` channels.
template <class Number, int kRows, int kVectors>
void multiplyTiles(Stretch& stretch, const Epilogue& epilogue, int64_t channel, int64_t count,
                   int64_t kept = 0) {
  const int64_t step = stretch.sourceStep;
  for (; stretch.pixels >= kRows + kept; stretch.pixels -= kRows) {
    typename Number::Sums raw[kRows][kVectors];
    // With 16 registers, these products need them all. Beside the epilogue, GCC would keep their sums in
    // memory.
    if constexpr (Number::kPaired && kLanes == 8) {
      sumApart<Number>(stretch, raw);
    } else {
      sumPatches<Number>(stretch, raw);
    }
    Floats sums[kRows][kVectors];
    DET_UNROLL
    for (int index = 0; index < kRows * kVectors; ++index) {
      Floats& sum = sums[index / kVectors][index % kVectors];
      sum = convert<Floats>(raw[index / kVectors][index % kVectors]);
      if constexpr (Number::kPaired)
        sum *= stretch.scales[index / kVectors * stretch.scaleStride] *
               load(stretch.panel + stretch.scalesOffset + index % kVectors * kLanes);
    }
    int64_t pixels[kRows];
    for (int row = 0; row < kRows; ++row) pixels[row] = stretch.target + row * stretch.targetStep;
    for (const int64_t pixel : pixels) {
      for (int64_t at = 0; at < kVectors * kLanes; at += kLine)
        prefetchToWrite(epilogue.output, pixel + channel + at + kBlockPixels * stretch.targetStep);
    }
    if (kVectors > 1 || count == kLanes) {
      epilogue.finish(sums, pixels, channel);
    } else {
      epilogue.finish(sums, pixels, channel, count);
    }
    stretch.source += kRows * step;
    stretch.scales += kRows * stretch.scaleStride;
    stretch.target += kRows * stretch.targetStep;
  }
}

/// Computes up to kVectors whole vectors of channels, or else a part of one, and gives their number.
template <class Number, int kVectors = kTileVectors>
int64_t multiplyColumns(Stretch stretch, const Epilogue& epilogue, int64_t channel, int64_t available) {
  if constexpr (kVectors > 1) {
    if (available < kVectors * kLanes)
      return multiplyColumns<Number, kVectors / 2>(stretch, epilogue, channel, available);
  }
  const int64_t count = minimum<int64_t>(available, kVectors * kLanes);
  constexpr int kRows = kVectors == 1 ? kNarrowRows : kTileRows;
  // Two of the smaller tiles are quicker than a whole one and two lone rows.
  const bool twoSmaller = kRows == kTileRows && stretch.pixels % kRows / 2 == 1;
  multiplyTiles<Number, kRows, kVectors>(stretch, epilogue, channel, count,
                                         twoSmaller ? 2 * kRemainderRows : 0);
  if (stretch.pixels >= kRemainderRows)
    multiplyTiles<Number, kRemainderRows, kVectors>(stretch, epilogue, channel, count);
  if (stretch.pixels > 0) multiplyTiles<Number, 1, kVectors>(stretch, epilogue, channel, count);
  return count;
}

/// Computes every channel of a stretch whose source and panel are those of the first group and column.
template <class Number = Float32>
void multiplyStretch(const Stretch& whole, const ProductLayout& layout, int64_t groups, int64_t groupChannels,
                     const Epilogue& epilogue) {
  const int64_t panelSize = layout.panelSize(0), groupSize = layout.panels() * panelSize;
  Stretch block = whole;
  for (int64_t done = 0; done < whole.pixels; done += kBlockPixels) {
    block.pixels = minimum(kBlockPixels, whole.pixels - done);
    block.scales = whole.scales + done * whole.scaleStride;
    block.target = whole.target + done * whole.targetStep;
    for (int64_t group = 0; group < groups; ++group) {
      block.source = whole.source + done * whole.sourceStep + group * groupChannels;
      for (int64_t column = 0; column < layout.columns;) {
        block.panel = whole.panel + group * groupSize + column / kPanel * panelSize + column % kPanel;
        column += multiplyColumns<Number>(block, epilogue, group * layout.columns + column,
                                          layout.columns - column);
      }
    }
  }
}

struct ShallowPass {
  const Pass& pass;
  const Sweep& sweep;
  const ProductLayout& layout;
  const float* packed;
  const Map &source = pass.sourceMap(), &target = pass.targetMap();

  /// Computes some steps of a line, whose taps meet the padding alike.
  void convolveAlike(int64_t image, int64_t y, Range steps, Range tapsX) const {
    const int64_t top = sweep.y.source(y), channels = sweep.sourceChannels;
    const Range tapsY = inside(top, sweep.y.spacing, sweep.y.taps, source.height);
    Stretch stretch{pass.source, packed, target.offset(image, sweep.y.target(y), sweep.x.target(steps.begin)),
                    steps.size(), sweep.x.step * target.channels};
    if (tapsY.size() > 0 && tapsX.size() > 0) {
      const bool joined = sweep.x.spacing == 1 && channels == source.channels;
      stretch.source += source.offset(image, top + tapsY.begin * sweep.y.spacing,
                                      sweep.x.source(steps.begin) + tapsX.begin * sweep.x.spacing);
      stretch.panel += (tapsY.begin * sweep.x.taps + tapsX.begin) * channels * kPanel;
      stretch.sourceStep = sweep.x.stride * source.channels;
      stretch.length = joined ? tapsX.size() * channels : channels;
      stretch.lines = {tapsY.size(), sweep.y.spacing * source.width * source.channels,
                       sweep.x.taps * channels * kPanel};
      stretch.runs = {joined ? 1 : tapsX.size(), sweep.x.spacing * source.channels, channels * kPanel};
    }
    multiplyStretch(stretch, layout, pass.geometry.groups, channels, pass.epilogue);
  }

  void convolveLine(int64_t image, int64_t y, int64_t width) const {
    const Axis& axis = sweep.x;
    const Range middle =
        inside(axis.origin, axis.stride, width, source.width - (axis.taps - 1) * axis.spacing);
    for (int64_t x = 0, end; x < width; x = end) {
      end = x == middle.begin ? maximum(middle.end, x + 1) : x + 1;
      convolveAlike(image, y, {x, end}, inside(axis.source(x), axis.spacing, axis.taps, source.width));
    }
  }

  /// Whether each pixel depends on its own place alone, so that all the images are one long line.
  bool isPointwise() const {
    const auto keeps = [](const Axis& axis) {
      return axis.taps == 1 && axis.stride == 1 && axis.step == 1 && axis.origin == 0;
    };
    return keeps(sweep.y) && keeps(sweep.x) && source.height == target.height && source.width == target.width;
  }
};

}  // namespace

void multiplyPixels(const float* source, int64_t pixels, const ProductLayout& layout, const float* packed,
                    const Epilogue& epilogue, int64_t target) {
  multiplyStretch({source, packed, target, pixels, layout.columns, layout.depth, layout.depth}, layout, 1, 0,
                  epilogue);
}

void multiplyPairedLine(const PairedLine& line, const ProductLayout& layout, const float* packed,
                        const Epilogue& epilogue, int64_t target, int64_t targetStep) {
  const Walk lines{line.lines, line.lineWords, line.runWords * kPanel};
  multiplyStretch<Int16>({line.words,
                          packed,
                          target,
                          line.pixels,
                          targetStep,
                          line.pixelWords,
                          line.runWords,
                          lines,
                          {1, 0, 0},
                          line.steps,
                          line.stepStride,
                          layout.words(0) * kPanel},
                         layout, 1, 0, epilogue);
}

bool convolveShallow(Device& device, const Pass& pass, const Images& images, const Sweep& sweep,
                     const ProductLayout& layout, const float* packed) {
  if (layout.format.paired || layout.chunks() > 1 || layout.depth == 0) return false;
  const ShallowPass shallow{pass, sweep, layout, packed};
  const int64_t height = sweep.y.steps(shallow.target.height), width = sweep.x.steps(shallow.target.width);
  const int64_t grain = divideUp(kTaskProducts, layout.depth * shallow.target.channels);
  if (shallow.isPointwise() && !images.indices) {
    const Cut pixels(images.count * height * width, kBlockPixels / 2, roundUp(grain, kBlockPixels));
    // With few pixels and large weights, the threads should share out the columns instead.
    if (pixels.blocks < 2 * device.threads() && grain < kBlockPixels / 2) return false;
    device.parallelFor(pixels.blocks,
                       [&](int64_t task, int) { shallow.convolveAlike(0, 0, pixels.block(task), {0, 1}); });
    return true;
  }
  if (width < 2 * kNarrowRows) return false;
  const Cut lines(images.count * height, 1, divideUp(grain, width));
  device.parallelFor(lines.blocks, [&](int64_t task, int) {
    const Range some = lines.block(task);
    for (int64_t line = some.begin; line < some.end; ++line)
      shallow.convolveLine(images[line / height], line % height, width);
  });
  return true;
}

}  // namespace det::convolution
