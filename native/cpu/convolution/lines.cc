// Shallow products in 16 bits. Their patches are so short that encoding each would take as long as
// multiplying it. So the lines under a line of the target are encoded once, with one step, and the patches
// are read where they lie. In a pointwise layer, no patches overlap, so each pixel has its own step.
//
// A word pairs two neighbouring values. The packed filter has, for each sweep, one chunk of [tap y][word of a
// run].
#include "cpu/convolution/lines.h"

#include "cpu/convolution/filter_strip.h"
#include "cpu/convolution/joined.h"
#include "cpu/convolution/method.h"
#include "cpu/convolution/row_steps.h"
#include "cpu/convolution/shallow.h"
#include "kernels/math.h"

namespace det::convolution {
namespace {

using Shorts = int16_t __attribute__((vector_size(4 * kLanes)));

/// A patch's values in one line.
int64_t runOf(const Sweep& sweep) { return sweep.x.taps * sweep.sourceChannels; }
int64_t runWords(const Sweep& sweep) { return divideUp(runOf(sweep), 2); }

ProductLayout layoutOf(const Sweep& sweep) {
  return {kPairs, 2 * roundUp(sweep.y.taps * runWords(sweep), kLanes), sweep.targetChannels};
}

bool supports(const Geometry& geometry) {
  const Window& x = geometry.x;
  return kHasPairs && geometry.groups == 1 && x.dilation == 1 && x.stride <= x.taps && x.padding < x.taps &&
         geometry.taps() <= kChunk && geometry.y.stride <= geometry.y.taps;
}

/// Calls `body(sweep, layout, offset)` with each sweep's place in the packed filter, and returns their size.
template <class Body>
int64_t forEachProduct(const Geometry& geometry, Direction direction, const Body& body) {
  int64_t offset = 0;
  forEachSweep(geometry, direction, [&](const Sweep& sweep) {
    body(sweep, layoutOf(sweep), offset);
    offset += layoutOf(sweep).size();
  });
  return offset;
}

int64_t packedFloats(const Format& format, const Geometry& geometry, Direction direction) {
  require(format.paired && fitsLines(geometry, direction), "the algorithm does not support this product");
  return forEachProduct(geometry, direction, [](const Sweep&, const ProductLayout&, int64_t) {});
}

void pack(Device& device, const Format&, const Packing& packing, float* packed) {
  const auto packSweep = [&](const Sweep& sweep, const ProductLayout& layout, int64_t offset) {
    device.parallelFor(divideUp(layout.columns, kStrip), [&](int64_t task, int thread) {
      const Range columns = piece(task, kStrip, layout.columns);
      float* plain = device.scratch<float>(thread, 2 * kStripSize);
      float* strip = plain + kStripSize;
      readFilterStrip(packing, sweep, 0, {0, sweep.depth()}, columns, plain, kStripStride);
      std::fill_n(strip, layout.depth * kStripStride, 0.f);
      for (int64_t at = 0; at < sweep.depth(); ++at) {
        // The format pairs each of kLanes lines with the line kLanes further on.
        const int64_t place = at % runOf(sweep), word = at / runOf(sweep) * runWords(sweep) + place / 2;
        copyPanels(plain + at * kStripStride, columns.size(),
                   strip + (word + (word / kLanes + place % 2) * kLanes) * kStripStride);
      }
      encodePanels(layout, 0, columns, strip, packed + offset);
    });
  };
  forEachProduct(packing.geometry, packing.direction, packSweep);
}

/// The largest magnitude in each lane. As integers, the bits of NaN are above all others.
Floats largestInLanes(const float* values, int64_t count) {
  constexpr int kChains = 4;
  const auto magnitude = [](Floats value) { return bitCast<Ints>(absolute(value)); };
  Ints most[kChains] = {};
  int64_t at = 0;
  for (; at + kChains * kLanes <= count; at += kChains * kLanes) {
    for (int chain = 0; chain < kChains; ++chain)
      most[chain] = maximum(most[chain], magnitude(load(values + at + chain * kLanes)));
  }
  for (; at < count; at += kLanes) most[0] = maximum(most[0], magnitude(load(values + at, count - at)));
  return bitCast<Floats>(maximum(maximum(most[0], most[1]), maximum(most[2], most[3])));
}

template <int... kLane>
DET_INLINE Shorts lowHalves(Shorts first, Shorts second, std::integer_sequence<int, kLane...>) {
#ifdef __clang__
  return __builtin_shufflevector(first, second, 2 * kLane...);
#else
  return __builtin_shuffle(first, second, Shorts{2 * kLane...});
#endif
}

/// Writes zeros up to the end of the last vector, and prefetches the values `ahead` floats further on.
DET_INLINE void encode(const float* values, int64_t count, float factor, int16_t* to, int64_t ahead) {
  const auto write = [&](int64_t at, Floats first, Floats second) {
    const Shorts both = lowHalves(Shorts(Int16::round(first * factor)), Shorts(Int16::round(second * factor)),
                                  std::make_integer_sequence<int, 2 * kLanes>());
    memcpy(to + at, &both, sizeof both);
  };
  int64_t at = 0;
  for (; at + 2 * kLanes <= count; at += 2 * kLanes) {
    for (int64_t line = 0; line < 2 * kLanes; line += kLine) prefetchFar(values, ahead + at + line);
    write(at, load(values + at), load(values + at + kLanes));
  }
  if (at == count) return;
  prefetchFar(values, ahead + at);
  write(at, loadPadded(values, at, count), loadPadded(values, at + kLanes, count));
}

/// Bounds the patches of some lines.
struct PatchBound {
  Floats sums{}, most{};

  void add(const float* line, int64_t length) {
    const Floats own = largestInLanes(line, length);
    sums += own * own;
    most = maximum(most, own * own);
  }

  /// With this step every value fits 16 bits, and a patch with `run` values of each line has an L2 norm of
  /// under twice a filter's, so no sum overflows. It is 0 if all values are.
  float step(int64_t run) const {
    const float squares = total(sums) * divideUp(run, kLanes);
    return squares == 0 ? 0 : Int16::steps(splat(maximum(squares / 3.96f, largest(most))))[0];
  }
};

/// A pointwise layer on a line. `read(rows)` gives the values of up to kLanes pixels.
template <class Read>
void multiplyRows(const Read& read, int64_t pixels, const ProductLayout& layout, const float* packed,
                  const Epilogue& epilogue, int64_t target) {
  constexpr int64_t kPiece = 48;
  const int64_t channels = layout.depth;
  alignas(64) float words[kPiece * kChunk / 2 + kLanes], steps[kPiece], factors[kLanes];
  for (int64_t done = 0; done < pixels; done += kPiece) {
    const int64_t count = minimum(kPiece, pixels - done);
    for (int64_t first = 0; first < count; first += kLanes) {
      const int64_t rows = minimum<int64_t>(kLanes, count - first);
      const float* source = read(Range{done + first, done + first + rows});
      const auto rowAt = [&](int64_t row) { return source + row * channels; };
      const Floats own = findRowSteps(rows, channels, rowAt);
      store(steps + first, own);
      store(factors, 1 / own);
      for (int64_t row = 0; row < rows; ++row) {
        encode(rowAt(row), channels, factors[row],
               reinterpret_cast<int16_t*>(words) + (first + row) * channels, kPiece * channels);
      }
    }
    multiplyPairedLine({words, steps, 1, count, channels / 2, channels / 2, 1, 0}, layout, packed, epilogue,
                       target + done * layout.columns, layout.columns);
  }
}

struct LinePass {
  const Pass& pass;
  const Sweep& sweep;
  const ProductLayout& layout;
  const float* packed;
  const Map &source = pass.sourceMap(), &target = pass.targetMap();
  const int64_t width = sweep.x.steps(target.width), length = source.width * source.channels;
  /// The zeros before an encoded line's values, and the words before its first patch.
  const int64_t margin = maximum<int64_t>(-sweep.x.origin, 0) * source.channels,
                skipped = maximum<int64_t>(sweep.x.origin, 0) * source.channels / 2;
  const int64_t pixelWords = sweep.x.stride * source.channels / 2;
  const int64_t lineWords =
      kLanes + maximum(divideUp(margin + length, 2), skipped + width * pixelWords + runWords(sweep));

  const float* lineAt(int64_t image, int64_t y, int64_t tap) const {
    return pass.source + source.offset(image, sweep.y.source(y) + tap * sweep.y.spacing, 0);
  }

  bool isNeeded(int64_t image, int64_t y) const {
    if (!pass.needed) return true;
    const float* marks = pass.needed + (image * target.height + sweep.y.target(y)) * target.width;
    return std::any_of(marks, marks + target.width, [](float mark) { return mark != 0; });
  }

  void convolveLine(int64_t image, int64_t y, float* words) const {
    const bool needed = isNeeded(image, y);
    const Range taps =
        needed ? inside(sweep.y.source(y), sweep.y.spacing, sweep.y.taps, source.height) : Range{};
    const int64_t start = target.offset(image, sweep.y.target(y), sweep.x.first);
    if (pass.geometry.taps() == 1 && taps.size() == 1 && width <= source.width) {
      const ProductLayout plain{layout.format, source.channels, layout.columns};
      if (!pass.joined) return multiplyLine(lineAt(image, y, 0), width, plain, packed, pass.epilogue, start);
      alignas(64) float spare[kLanes * kChunk + kLanes];
      const auto join = [&, first = (image * source.height + y) * width](Range rows) {
        for (int64_t row = 0; row < rows.size(); ++row)
          pass.joined->copy(first + rows.begin + row, {0, plain.depth}, spare + row * plain.depth);
        return spare;
      };
      return multiplyRows(join, width, plain, packed, pass.epilogue, start);
    }
    PatchBound bound;
    for (int64_t tap = taps.begin; tap < taps.end; ++tap) bound.add(lineAt(image, y, tap), length);
    const float step = bound.step(runOf(sweep));
    // A gradient is often zero over most of a map.
    const int64_t lines = step == 0 ? 0 : sweep.y.taps;
    for (int64_t tap = 0; tap < lines; ++tap) {
      float* line = words + tap * lineWords;
      if (tap >= taps.begin && tap < taps.end) {
        encode(lineAt(image, y, tap), length, 1 / step, reinterpret_cast<int16_t*>(line) + margin,
               sweep.y.stride * length);
      } else {
        std::fill_n(line, lineWords, 0.f);
      }
    }
    multiplyPairedLine({words + skipped, &step, 0, width, pixelWords, runWords(sweep), lines, lineWords},
                       layout, packed, needed ? pass.epilogue : Epilogue{.output = pass.epilogue.output},
                       start, sweep.x.step * target.channels);
  }

  void run(Device& device, const Images& images) const {
    const int64_t height = sweep.y.steps(target.height), size = sweep.y.taps * lineWords;
    if (width == 0) return;
    const Cut lines(images.count * height, 1,
                    divideUp(4 * kTaskProducts, width * maximum<int64_t>(layout.depth, 1) * layout.columns));
    device.parallelFor(lines.blocks, [&](int64_t task, int thread) {
      float* words = device.scratch<float>(thread, size + skipped);
      for (int64_t tap = 0; tap < sweep.y.taps; ++tap) {
        int16_t* line = reinterpret_cast<int16_t*>(words + tap * lineWords);
        memset(line, 0, 2 * margin);
        memset(line + margin + length, 0, 2 * (2 * lineWords - margin - length));
      }
      const Range some = lines.block(task);
      for (int64_t line = some.begin; line < some.end; ++line)
        convolveLine(images[line / height], line % height, words);
    });
  }
};

void convolve(Device& device, const Format&, const Pass& pass, const Images& images, const float* packed) {
  forEachProduct(pass.geometry, pass.direction,
                 [&](const Sweep& sweep, const ProductLayout& layout, int64_t offset) {
                   LinePass{pass, sweep, layout, packed + offset}.run(device, images);
                 });
}

}  // namespace

bool fitsLines(const Geometry& geometry, Direction direction) {
  if (!supports(geometry) || direction == Direction::filterGradient) return false;
  bool fits = true;
  forEachSweep(geometry, direction, [&](const Sweep& sweep) {
    fits &= sweep.x.stride * sweep.sourceChannels % 2 == 0 && layoutOf(sweep).chunks() == 1;
  });
  return fits;
}

void multiplyLine(const float* source, int64_t pixels, const ProductLayout& layout, const float* packed,
                  const Epilogue& epilogue, int64_t target) {
  multiplyRows([&](Range rows) { return source + rows.begin * layout.depth; }, pixels, layout, packed,
               epilogue, target);
}

constinit const Method kLines{supports, packedFloats, pack, convolve, directFilterGradient};

}  // namespace det::convolution
