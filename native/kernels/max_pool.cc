// Max pooling of NHWC maps, and its gradient.
#include "kernels/fill.h"
#include "kernels/kernels.h"
#include "kernels/math.h"
#include "kernels/raster.h"
#include "kernels/stored.h"
#include "launch.h"

namespace det::kernels {
namespace {

/// A CPU has registers for fewer groups, each of which keeps two running values.
constexpr int kWidest = kLanes > 1 ? 4 : 8;
/// A GPU thread starts this many loads before it waits for one.
constexpr int kColumnsAtOnce = kLanes > 1 ? 1 : 3;

/// A window's taps are numbered row by row. The numbers are kept as floats, of which so many are exact.
constexpr int64_t kMaxTaps = 1 << 24;

/// The largest of some values, or NaN if one of them is.
struct Largest {
  Floats best = splat(-kInfinity);
  Ints spoilt{};

  DET_INLINE void add(Floats value, float) {
#ifdef __CUDA_ARCH__
    asm("max.NaN.f32 %0, %0, %1;" : "+f"(best) : "f"(value));
#else
    best = maximum(best, value);
    spoilt |= value != value;
#endif
  }

  DET_INLINE Floats result() const { return spoilt ? splat(NAN) : best; }
};

/// The first tap that holds that value, or −1 if all hold −∞.
struct Winner {
  Floats best = splat(-kInfinity), where = splat(-1.f);

  DET_INLINE void add(Floats value, float tap) {
    const auto wins = (value > best) | (value != value);
    where = wins ? splat(tap) : where;
    best = wins ? value : best;
  }

  DET_INLINE Floats result() const { return where; }
};

/// Positions along an axis, up to but without `end`.
struct Range {
  int begin, end;
};

/// How windows slide along the rows or the columns.
struct Axis {
  int inputs, outputs, kernel, padding;
  gpu::Divisor stride;

  static Axis of(const Attributes& attributes, int axis, int64_t inputs, int64_t outputs) {
    const auto read = [&](const char* name, int64_t least) {
      return int(checkedInteger(attributes.list(name, 2)[axis], least, 1 << 16, name));
    };
    const int kernel = read("kernel", 1), stride = read("stride", 1), padding = read("padding", 0);
    require(maximum(inputs + padding, outputs * stride) + kernel + kColumnsAtOnce <= INT32_MAX,
            "the map is too large");
    return {int(inputs), int(outputs), kernel, padding, gpu::Divisor(stride)};
  }

  /// Where an output's window starts, which may be in the padding.
  DET_INLINE int start(int output) const { return output * stride.value() - padding; }

  DET_INLINE Range inputsOf(int output) const {
    return {maximum(start(output), 0), minimum(start(output) + kernel, inputs)};
  }

  /// The outputs whose windows cover an input.
  DET_INLINE Range outputsOf(int input) const {
    const int padded = input + padding;
    return {padded < kernel ? 0 : stride.divide(padded - kernel).quotient + 1,
            minimum(stride.divide(padded).quotient + 1, outputs)};
  }
};

struct Windows {
  Axis down, across;
  Raster outputs;
  int64_t channels;

  Windows(const Attributes& attributes, const int64_t* input, const int64_t* output)
      : down(Axis::of(attributes, 0, input[1], output[1])),
        across(Axis::of(attributes, 1, input[2], output[2])),
        outputs(output[0], output[1], output[2]),
        channels(input[3]) {
    require(taps() <= kMaxTaps, "the window is too large");
  }

  int64_t taps() const { return int64_t(down.kernel) * across.kernel; }

  /// The number of an input pixel within an output pixel's window.
  DET_INLINE float tap(Cell output, int row, int column) const {
    return float((row - down.start(output.row)) * across.kernel + (column - across.start(output.column)));
  }

  /// Calls `visit(offset, tap)` for a window's pixels. To fill the last kAtOnce of a row, its last pixel
  /// comes again.
  template <int kAtOnce, class Visit>
  DET_INLINE void forEachPixel(Cell output, const Visit& visit) const {
    const Range rows = down.inputsOf(output.row), columns = across.inputsOf(output.column);
    for (int row = rows.begin; row < rows.end; ++row) {
      const int64_t line = (int64_t(output.grid) * down.inputs + row) * across.inputs;
      for (int first = columns.begin; first < columns.end; first += kAtOnce) {
        DET_UNROLL
        for (int step = 0; step < kAtOnce; ++step) {
          const int column = step == 0 ? first : minimum(first + step, columns.end - 1);
          visit((line + column) * channels, tap(output, row, column));
        }
      }
    }
  }

  /// The `Summary` of a window, for a block of channels. A pixel that comes again changes neither kind.
  template <class Summary, int kGroups>
  DET_INLINE void summarise(StoredInput x, Cell output, int64_t count, Floats (&results)[kGroups]) const {
    Summary summaries[kGroups];
    withKnownType(x, [&](StoredInput map) {
      forEachPixel<kColumnsAtOnce>(output, [&](int64_t offset, float tap) {
        Floats values[kGroups];
        map.read(offset, values, count);
        DET_UNROLL
        for (int g = 0; g < kGroups; ++g) summaries[g].add(values[g], tap);
      });
    });
    DET_UNROLL
    for (int g = 0; g < kGroups; ++g) results[g] = summaries[g].result();
  }
};

/// Gives each output the `Summary` of its window.
template <class Summary>
struct Pooling {
  Windows windows;
  StoredInput x;
  StoredOutput y;

  template <class Width>
  DET_INLINE void operator()(Width width, int64_t pixel, int64_t begin, int64_t end) const {
    const Cell output = windows.outputs.cell(pixel);
    forEachChannelBlock(width, begin, end, [&](auto groups, int64_t c, int64_t count) {
      Floats results[decltype(groups)::kCount];
      windows.summarise<Summary>(x + c, output, count, results);
      y.write(pixel * windows.channels + c, results, count);
    });
  }
};

template <class Summary>
void pool(const Call& call, const Windows& windows, StoredInput x, StoredOutput y) {
  launchWideRows<kWidest>(call, windows.outputs.size(), windows.channels, windows.taps(),
                          Pooling<Summary>{windows, x, y}, x.widest());
}

#if DET_LANES > 1

/// At stride 1, it takes the largest of each column under a line of windows, and then of each window's
/// columns. Both are long runs of values, however few the channels.
void poolDensely(const Call& call, const Windows& windows, int64_t batch, const float* x, float* y) {
  const Axis &down = windows.down, &across = windows.across;
  const int64_t channels = windows.channels, length = across.inputs * channels, lines = batch * down.outputs;
  const int64_t grain = divideUp(kTaskValues, maximum<int64_t>(length * down.kernel, 1));
  const auto largestOf = [](const float* first, int64_t step, int times, int64_t count, float* to) {
    const auto visit = [&](int64_t at, int64_t lanes) __attribute__((always_inline)) {
      Largest largest;
      for (int time = 0; time < times; ++time) largest.add(load(first + time * step + at, lanes), 0);
      store(to + at, largest.result(), lanes);
    };
    int64_t at = 0;
    for (; at + kLanes <= count; at += kLanes) visit(at, kLanes);
    if (at < count) visit(at, count - at);
  };
  call.device->parallelFor(divideUp(lines, grain), [&](int64_t task, int thread) {
    float* columns = call.device->scratch<float>(thread, length);
    for (int64_t line = task * grain; line < minimum(lines, (task + 1) * grain); ++line) {
      const Range rows = down.inputsOf(int(line % down.outputs));
      largestOf(x + (line / down.outputs * down.inputs + rows.begin) * length, length, rows.end - rows.begin,
                length, columns);
      float* to = y + line * across.outputs * channels;
      for (int output = 0, pixels; output < across.outputs; output += pixels) {
        const auto [begin, end] = across.inputsOf(output);
        pixels = end - begin == across.kernel ? minimum(across.outputs - output, across.inputs - end + 1) : 1;
        largestOf(columns + begin * channels, channels, end - begin, pixels * channels,
                  to + output * channels);
      }
    }
  });
}

/// Each window adds its gradient to its winner. With few channels, a CPU takes twice as long to gather.
void unpool(const Call& call, const Windows& windows, StoredInput x, StoredInput dy,
            StoredArray<std::byte> dx) {
  const int64_t pixels = int64_t(windows.down.outputs) * windows.across.outputs;
  fillWithZeros(call, {dx.as<float>(), {}, dx.size});
  const auto body = [&](auto width, int64_t image, int64_t item, int64_t begin, int64_t end) {
    // Stores cannot alias these copies.
    const Windows own = windows;
    float* to = dx.as<float>();
    const int64_t pixel = image * pixels + item;
    const Cell output = own.outputs.cell(pixel);
    forEachChannelBlock(width, begin, end, [&]<int kGroups>(Groups<kGroups>, int64_t c, int64_t count) {
      Floats won[kGroups], gradients[kGroups], shares[kGroups];
      own.summarise<Winner>(x + c, output, count, won);
      dy.read(pixel * own.channels + c, gradients, count);
      own.forEachPixel<1>(output, [&](int64_t offset, float tap) {
        DET_UNROLL
        for (int g = 0; g < kGroups; ++g) shares[g] = won[g] == tap ? gradients[g] : Floats{};
        accumulate(to + offset + c, shares, count);
      });
    });
  };
  launchWideScatter<kWidest>(call, dx.shape[0], pixels, windows.channels, body);
}

#else

/// Gives each input the sum of the gradients of the windows that it won.
struct Unpooling {
  Windows windows;
  Raster inputs;
  StoredInput winners, dy;
  StoredOutput dx;

  template <int kGroups>
  DET_INLINE void collect(StoredInput taps, StoredInput gradients, Cell input, int64_t count,
                          Floats (&sums)[kGroups]) const {
    const Range rows = windows.down.outputsOf(input.row), columns = windows.across.outputsOf(input.column);
    for (int row = rows.begin; row < rows.end; ++row) {
      const int64_t line = (int64_t(input.grid) * windows.down.outputs + row) * windows.across.outputs;
      for (int column = columns.begin; column < columns.end; ++column) {
        Floats won[kGroups], gradient[kGroups];
        taps.read((line + column) * windows.channels, won, count);
        gradients.read((line + column) * windows.channels, gradient, count);
        const float own = windows.tap({input.grid, row, column}, input.row, input.column);
        DET_UNROLL
        for (int g = 0; g < kGroups; ++g) sums[g] += won[g] == own ? gradient[g] : Floats{};
      }
    }
  }

  template <class Width>
  DET_INLINE void operator()(Width width, int64_t pixel, int64_t begin, int64_t end) const {
    const Cell input = inputs.cell(pixel);
    forEachChannelBlock(width, begin, end, [&](auto groups, int64_t c, int64_t count) {
      Floats sums[decltype(groups)::kCount] = {};
      withKnownType(winners, [&](StoredInput taps) {
        withKnownType(dy,
                      [&](StoredInput gradients) { collect(taps + c, gradients + c, input, count, sums); });
      });
      dx.write(pixel * windows.channels + c, sums, count);
    });
  }
};

/// Each window's winner is found once, and then each input looks at the windows that cover it. No two threads
/// write to the same place.
void unpool(const Call& call, const Windows& windows, StoredInput x, StoredInput dy,
            StoredArray<std::byte> dx) {
  // So many numbers are exact in float16.
  constexpr int64_t kMaxHalfTaps = 1 << 11;
  const Raster inputs(dx.shape[0], dx.shape[1], dx.shape[2]);
  const DType tapType = windows.taps() <= kMaxHalfTaps ? DType::f16 : DType::f32;
  std::byte* winners =
      workspace<std::byte>(call, windows.outputs.size() * windows.channels * bytesOf(tapType));
  pool<Winner>(call, windows, x, {winners, tapType});
  launchWideRows<kWidest>(call, inputs.size(), windows.channels, windows.taps(),
                          Unpooling{windows, inputs, {winners, tapType}, dy, dx},
                          minimum(dy.widest(), dx.widest()));
}

#endif

}  // namespace

/// x [N, H, W, C] → [N, OH, OW, C]. Attributes: kernel, stride and padding (top, left), each of two numbers.
void maxPool(const Call& call) {
  const auto x = storedInput(call, 0, {kAny, kAny, kAny, kAny});
  const auto y = storedOutput(call, 0, {x.shape[0], kAny, kAny, x.shape[3]});
  const Windows windows(call.attributes, x.shape, y.shape);
#if DET_LANES > 1
  if (windows.across.stride.value() == 1)
    return poolDensely(call, windows, x.shape[0], x.as<float>(), y.as<float>());
#endif
  pool<Largest>(call, windows, x, y);
}

/// x [N, H, W, C], dy [N, OH, OW, C] → dx.
void maxPoolGradient(const Call& call) {
  const auto x = storedInput(call, 0, {kAny, kAny, kAny, kAny});
  const auto dy = storedInput(call, 1, {x.shape[0], kAny, kAny, x.shape[3]});
  const auto dx = storedOutput(call, 0, {x.shape[0], x.shape[1], x.shape[2], x.shape[3]});
  unpool(call, Windows(call.attributes, x.shape, dy.shape), x, dy, dx);
}

}  // namespace det::kernels
