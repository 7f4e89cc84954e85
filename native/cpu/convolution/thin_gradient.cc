// The gradient of a small filter, where gathering and transposing patches would cost more than multiplying
// them. Here a tile's rows are values of a patch, its vectors are filters, and it runs over a band of lines.
//
// In 16 bits, a word pairs a value in the band's upper half with the one below it in the lower half, and each
// channel has one step for the band. So encoding moves no value between lanes, and patches are read in place.
//
// Each stripe of bands has its own sums, as [value of a patch][filter]. The stripes depend on the shape
// alone.
#include <bit>

#include "cpu/convolution/copy.h"
#include "cpu/convolution/method.h"
#include "cpu/convolution/numbers.h"
#include "cpu/convolution/partition.h"

namespace det::convolution {
namespace {

/// A band's words of dy should stay in the first-level cache.
constexpr int64_t kBandWords = 192;
constexpr int64_t kStripePixels = 384, kMostStripes = 64, kMostSums = 1 << 20;
constexpr int kMostRows = 12;

constexpr int rowsFor(int vectors) { return std::min(kMostRows, kTileRows * kTileVectors / vectors); }

/// A band's words of dy, those of x under one row of taps, and the sums that their product adds to.
struct BandProduct {
  const float *x, *dy, *xSteps, *dySteps;
  float* sums;
  int64_t lines, pixels, xLine, xStep, dyStep, sumsStep;
  /// Whether the sums hold nothing yet.
  bool isFirst;
};

/// What is left of the next band of a map, which the products prefetch a cache line at a time.
struct Upcoming {
  const float* image;
  Range values;
};

template <class Number, int kRows, int kVectors>
void addTile(const BandProduct& product, Upcoming& upcoming) {
  typename Number::Sums sums[kRows][kVectors] = {};
  const float *dy = product.dy, *const next = upcoming.image;
  const int64_t stride = upcoming.values.size() > 0 ? kLine : 0;
  int64_t ahead = upcoming.values.begin;
  for (int64_t line = 0; line < product.lines; ++line) {
    const float* x = product.x + line * product.xLine;
    for (int64_t left = product.pixels; left > 0; --left, x += product.xStep, dy += product.dyStep) {
      prefetchFar(next, ahead += stride);
      prefetchFar(next, ahead += stride);
      multiplyWord<Number>(sums, x, 1, dy);
    }
  }
  upcoming.values.begin = ahead;
  const BandProduct own = product;
  DET_UNROLL
  for (int index = 0; index < kRows * kVectors; ++index) {
    const int row = index / kVectors, at = index % kVectors * kLanes;
    Floats sum = convert<Floats>(sums[row][index % kVectors]);
    if constexpr (Number::kPaired) sum = sum * own.xSteps[row] * load(own.dySteps + at);
    float* total = own.sums + row * own.sumsStep + at;
    store(total, own.isFirst ? sum : load(total) + sum);
  }
}

/// By a tile's vectors and rows, less one.
template <class Number>
constexpr auto kTiles = []<int... kIndex>(std::integer_sequence<int, kIndex...>) {
  return std::array{addTile<Number, std::min(kIndex % kMostRows + 1, rowsFor(kIndex / kMostRows + 1)),
                            kIndex / kMostRows + 1>...};
}(std::make_integer_sequence<int, kTileVectors * kMostRows>());

/// Covers `run` values of a patch and one panel of filters with tiles.
template <class Number>
void addRun(BandProduct tile, int64_t run, int vectors, Upcoming (&upcoming)[2]) {
  for (int64_t tiles = divideUp(run, rowsFor(vectors)); tiles > 0; --tiles) {
    const int64_t rows = divideUp(run, tiles);
    kTiles<Number>[(vectors - 1) * kMostRows + rows - 1](tile, upcoming[upcoming[0].values.size() <= 0]);
    tile.x += rows, tile.xSteps += rows, tile.sums += rows * tile.sumsStep, run -= rows;
  }
}

/// Encodes bands of a map. Lines of words are `stride` apart, and their values follow `margin` zeros.
struct BandEncoder {
  const Map& map;
  int64_t margin, stride;
  /// The lanes' channels repeat after so many values, which are enough for a row of taps too.
  int64_t period;

  BandEncoder(const Map& map, int64_t margin, int64_t stride, int64_t run)
      : map(map),
        margin(margin),
        stride(stride),
        period(roundUp(maximum<int64_t>(run + kLanes, 8 * kLanes), std::lcm(map.channels, kLanes))) {}

  /// Gives `lines` of an image from `top` on, each paired with the line `apart` below it. Those outside
  /// `rows` are zeros. `steps` has room for two periods, and gets the channels' steps in the first.
  template <class Number>
  void encode(const float* image, Range rows, int64_t top, int64_t lines, int64_t apart, float* words,
              float* steps) const {
    const int64_t length = map.width * map.channels;
    const auto forEachVector = [&](const auto& body) __attribute__((always_inline)) {
      for (int64_t line = 0; line < lines; ++line) {
        const auto lineAt = [&](int64_t y) {
          return y >= rows.begin && y < rows.end ? image + y * length : nullptr;
        };
        const float *upper = lineAt(top + line), *lower = apart ? lineAt(top + line + apart) : nullptr;
        float* const to = words + line * stride + margin;
        const auto visit = [&](int64_t at, int64_t phase, int64_t count) __attribute__((always_inline)) {
          body(upper ? load(upper + at, count) : Floats{}, lower ? load(lower + at, count) : Floats{}, phase,
               to + at);
        };
        for (int64_t first = 0; first < length; first += period) {
          const int64_t count = minimum(period, length - first);
          int64_t phase = 0;
          for (; phase + kLanes <= count; phase += kLanes) visit(first + phase, phase, kLanes);
          if (phase < count) visit(first + phase, phase, count - phase);
        }
      }
    };
    if constexpr (!Number::kPaired) {
      forEachVector([](Floats upper, Floats, int64_t, float* to) { store(to, upper); });
    } else {
      float* const factors = steps + period;
      std::fill_n(steps, period, 0.f);
      forEachVector([=](Floats upper, Floats lower, int64_t phase, float*) {
        store(steps + phase, upper * upper + lower * lower + load(steps + phase));
      });
      findSteps(steps, factors);
      forEachVector([=](Floats upper, Floats lower, int64_t phase, float* to) {
        const Floats factor = load(factors + phase);
        store(to, Floats(Number::pair(upper * factor, lower * factor)));
      });
    }
  }

 private:
  /// `steps` has the sums of squares, each channel's in several places.
  void findSteps(float* steps, float* factors) const {
    const int64_t channels = map.channels;
    for (int64_t channel = 0; channel < channels; channel += kLanes) {
      const int64_t count = channels - channel;
      Floats squares{};
      for (int64_t at = channel; at < period; at += channels) squares += load(steps + at, count);
      const Floats own = Int16::steps(squares), factor = 1 / own;
      for (int64_t at = channel; at < period; at += channels)
        store(steps + at, own, count), store(factors + at, factor, count);
    }
  }
};

bool supports(const Geometry& geometry) {
  const auto fits = [](const Window& window) {
    return window.dilation == 1 && window.stride <= window.taps && window.padding < window.taps;
  };
  return geometry.groups == 1 && fits(geometry.y) && fits(geometry.x);
}

int64_t packedFloats(const Format&, const Geometry&, Direction) {
  throw std::invalid_argument("the algorithm computes only the filter's gradient");
}

template <class Number>
struct ThinGradient {
  /// The lines of the map in a line of words.
  static constexpr int64_t kFolds = Number::kPaired ? 2 : 1;

  const FilterGradient& gradient;
  const Geometry& geometry = gradient.geometry;
  const Map &input = gradient.input, &output = gradient.output;
  const int64_t run = geometry.x.taps * input.channels, xStep = geometry.x.stride * input.channels;
  const int64_t margin = geometry.x.padding * input.channels;
  const int64_t sumsStep = roundUp(geometry.filters, kLanes), size = geometry.filterSize() * sumsStep;
  /// Of one image.
  const Cut bands{output.height, kFolds, kFolds * divideUp(kBandWords, output.width)};
  const int64_t xLine =
      roundUp(maximum(margin + input.width * input.channels, output.width* xStep + run), kLanes) + kLanes;
  const BandEncoder ofX{input, margin, xLine, run};
  const BandEncoder ofDy{output, 0, output.width * output.channels, output.channels};

  int64_t linesUnder(int64_t lines) const { return (lines - 1) * geometry.y.stride + geometry.y.taps; }

  void sumStripe(Device& device, int thread, Range some, Range panels, float* sums) const {
    const int64_t most = divideUp(bands.units(), bands.blocks), xSize = linesUnder(most) * xLine;
    const int64_t dySize = roundUp(most * ofDy.stride, kLanes) + kLanes;
    float* const x = device.scratch<float>(thread, xSize + dySize + 2 * (ofX.period + ofDy.period));
    float *const dy = x + xSize, *const xSteps = dy + dySize, *const dySteps = xSteps + 2 * ofX.period;
    for (float* line = x; line < dy; line += xLine) {
      std::fill_n(line, margin, 0.f);
      std::fill(line + margin + input.width * input.channels, line + xLine, 0.f);
    }
    for (int64_t band = some.begin; band < some.end; ++band) {
      const int64_t image = band / bands.blocks;
      const Range rows = bands.block(band % bands.blocks);
      const int64_t lines = divideUp(rows.size(), kFolds), apart = Number::kPaired ? lines : 0;
      ofDy.encode<Number>(gradient.dy + image * output.size(), rows, rows.begin, lines, apart, dy, dySteps);
      ofX.encode<Number>(gradient.x + image * input.size(), {0, input.height},
                         rows.begin * geometry.y.stride - geometry.y.padding, linesUnder(lines),
                         apart * geometry.y.stride, x, xSteps);
      const auto after = [&](const float* maps, const Map& map, int64_t stride) {
        const int64_t first = map.offset(image, rows.end * stride, 0);
        return Upcoming{maps, {first, first + map.offset(0, rows.size() * stride, 0)}};
      };
      Upcoming upcoming[] = {after(gradient.dy, output, 1), after(gradient.x, input, geometry.y.stride)};
      // Lanes past the last filter are never read.
      for (int64_t filter = panels.begin * kPanel; filter < panels.end * kPanel; filter += kPanel) {
        for (int64_t tap = 0; tap < geometry.y.taps; ++tap) {
          addRun<Number>({x + tap * xLine, dy + filter, xSteps, dySteps + filter,
                          sums + tap * run * sumsStep + filter, lines, output.width,
                          geometry.y.stride * xLine, xStep, geometry.filters, sumsStep, band == some.begin},
                         run, int(divideUp(minimum(kPanel, geometry.filters - filter), kLanes)), upcoming);
        }
      }
    }
  }

  /// Adds up kLanes values of each filter, and turns them into the filter's layout.
  void sumStripes(const float* partial, int64_t stripes, Range values) const {
    for (int64_t filter = 0; filter < geometry.filters; filter += kLanes) {
      Floats square[kLanes] = {};
      for (int64_t stripe = 0; stripe < stripes; ++stripe) {
        const float* sums = partial + stripe * size + values.begin * sumsStep + filter;
        DET_UNROLL
        for (int row = 0; row < kLanes; ++row) {
          if (row < values.size()) square[row] += load(sums + row * sumsStep);
        }
      }
      transposeSquare(square);
      for (int64_t row = 0; row < minimum<int64_t>(kLanes, geometry.filters - filter); ++row)
        store(gradient.dw + (filter + row) * geometry.filterSize() + values.begin, square[row],
              values.size());
    }
  }

  void compute(Device& device) const {
    const int64_t all = gradient.batch * bands.blocks;
    const int64_t wanted = minimum(gradient.batch * output.pixels() / kStripePixels, kMostSums / size);
    // A power of two shares out evenly among the usual numbers of threads.
    const int64_t stripes = std::bit_floor(uint64_t(clamp<int64_t>(wanted, 1, minimum(all, kMostStripes))));
    float* const partial = device.workspace<float>(stripes * size);
    // Threads that share a stripe each encode it.
    const int64_t panelCount = divideUp(geometry.filters, kPanel);
    const Cut panels(panelCount, 1, divideUp(panelCount, divideUp(device.threads(), stripes)));
    device.parallelFor(stripes * panels.blocks, [&](int64_t task, int thread) {
      const int64_t stripe = task / panels.blocks;
      sumStripe(device, thread, {stripe * all / stripes, (stripe + 1) * all / stripes},
                panels.block(task % panels.blocks), partial + stripe * size);
    });
    device.parallelFor(divideUp(geometry.filterSize(), kLanes), [&](int64_t task, int) {
      sumStripes(partial, stripes, piece(task, kLanes, geometry.filterSize()));
    });
  }
};

void filterGradient(Device& device, const Format& format, const FilterGradient& gradient) {
  if constexpr (kHasPairs) {
    if (format.paired) return ThinGradient<Int16>{gradient}.compute(device);
  }
  ThinGradient<Float32>{gradient}.compute(device);
}

}  // namespace

constinit const Method kThin{supports, packedFloats, nullptr, nullptr, filterGradient};

}  // namespace det::convolution
