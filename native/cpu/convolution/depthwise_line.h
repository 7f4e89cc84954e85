// How a depthwise convolution and its filter gradient reach the source under one line of the target.
//
// A table holds the address of each pixel, or of zeros where that is padding, so no tile meets a border.
#pragma once

#include <algorithm>

#include "cpu/convolution/partition.h"
#include "cpu/convolution/sweep.h"
#include "kernels/unroll.h"

namespace det::convolution::depthwise {

/// The packed filter and the sums of its gradient are [tap y][tap x][channel], padded to whole vectors.
inline int64_t tapStride(const Geometry& geometry) { return roundUp(geometry.channels, kLanes); }

/// A run is kTaps neighbouring taps that share their loads, with kStride entries of the table from one pixel
/// to the next. In Runs<1, 1>, which suits any geometry, the table has an entry for each tap of each pixel.
template <int kRunTaps, int kRunStride>
struct Runs {
  static constexpr int kTaps = kRunTaps, kStride = kRunStride;

  static constexpr int64_t entries(int64_t pixels) { return (pixels - 1) * kStride + kTaps; }

  /// Calls `body(pixel, tap, value)` for every product of kPixels pixels, and loads each value once.
  template <int kPixels, class Body>
  static DET_INLINE void forEachProduct(const float* const* table, int64_t channel, int64_t count,
                                        const Body& body) {
    // GCC would otherwise keep each entry's place on the stack.
    asm("" : "+r"(table));
    constexpr int kEntries = entries(kPixels);
    DET_UNROLL
    for (int entry = 0; entry < kEntries; ++entry) {
      Floats value = load(table[entry] + channel, count);
#ifdef __AVX2__
      // GCC would otherwise load it again for each product.
      asm("" : "+v"(value));
#endif
      DET_UNROLL
      for (int tap = 0; tap < kTaps; ++tap) {
        const int start = entry - tap;
        if (start >= 0 && start % kStride == 0 && start / kStride < kPixels)
          body(start / kStride, tap, value);
      }
    }
  }
};

/// Calls `body(Runs)` with the fastest form that suits the axis.
template <class Body>
void withRuns(const Axis& x, const Body& body) {
  const auto is = [&](int taps, int stride) {
    return x.spacing == 1 && x.taps == taps && x.stride == stride;
  };
  if (is(3, 1)) return body(Runs<3, 1>());
  if (is(3, 2)) return body(Runs<3, 2>());
  if (is(5, 1)) return body(Runs<5, 1>());
  if (is(5, 2)) return body(Runs<5, 2>());
  body(Runs<1, 1>());
}

/// Bounds a table on a wide map.
constexpr int64_t kSteps = 256;

struct Run {
  const float* const* entries;
  /// Where its first tap lies in the packed filter.
  int64_t weights;
};

/// The memory of any table: a pixel of zeros, the runs and their entries.
inline int64_t tableFloats(const Geometry& geometry) {
  return tapStride(geometry) + geometry.taps() * (sizeof(Run) + kSteps * sizeof(float*)) / sizeof(float);
}

/// One line of a sweep, and the image that it reads.
struct Line {
  const Geometry& geometry;
  const Sweep& sweep;
  /// Line y of the map lies at y % `held`, so `image` may be a ring of the latest lines.
  const float* image;
  const Map& map;
  int64_t held;
  int64_t y, width;
  float* tableMemory;
};

/// Convolves a line, whose first pixel goes to the offset `target` of the epilogue's output.
void convolveLine(const Line& line, const float* packed, const Epilogue& epilogue, int64_t target);

template <class Form>
class Table {
 public:
  explicit Table(const Line& line)
      : line_(line),
        zeros_(line.tableMemory),
        runs_(reinterpret_cast<Run*>(zeros_ + tapStride(line.geometry))) {
    std::fill_n(zeros_, tapStride(line.geometry), 0.0f);
  }

  /// Calls `body(runs, first, x, pixels)` for tiles that cover the line. The tile at step x starts at entry
  /// `first` of each run, and `pixels` is its width as a constant.
  template <class Body>
  DET_INLINE void forEachTile(const Body& body) const {
    for (int64_t x = 0; x < line_.width;) {
      const Range steps{x, minimum(line_.width, x + kSteps)};
      const std::span<const Run> runs = fill(steps);
      const auto cover = [&]<int kPixels>(std::integral_constant<int, kPixels> pixels) {
        for (; x + kPixels <= steps.end; x += kPixels)
          body(runs, (x - steps.begin) * Form::kStride, x, pixels);
      };
      // A wide tile shares more loads, and has enough sums under way to hide their latency.
      if (steps.size() % 8 == 0 || steps.size() % 5 != 0) cover(std::integral_constant<int, 8>());
      cover(std::integral_constant<int, 5>());
      cover(std::integral_constant<int, 1>());
    }
  }

 private:
  std::span<const Run> fill(Range steps) const {
    const Axis &down = line_.sweep.y, &axis = line_.sweep.x;
    const Map& map = line_.map;
    const int64_t top = down.source(line_.y), count = Form::entries(steps.size()),
                  step = axis.stride / Form::kStride;
    const Range tapsY = inside(top, down.spacing, down.taps, map.height);
    auto entries = reinterpret_cast<const float**>(runs_ + line_.geometry.taps());
    Run* run = runs_;
    for (int64_t j = 0; j < axis.taps; j += Form::kTaps) {
      const int64_t left = axis.source(steps.begin) + j * axis.spacing, pixelStep = step * map.channels;
      const Range within = inside(left, step, count, map.width);
      for (int64_t i = tapsY.begin; i < tapsY.end; ++i, entries += count) {
        std::fill(entries, entries + within.begin, zeros_);
        std::fill(entries + within.end, entries + count, zeros_);
        const float* image = line_.image;
        int64_t offset = map.offset(0, (top + i * down.spacing) % line_.held, left + within.begin * step);
        for (int64_t at = within.begin; at < within.end; ++at, offset += pixelStep)
          entries[at] = image + offset;
        *run++ = {entries, (down.tap(i) * line_.geometry.x.taps + axis.tap(j)) * tapStride(line_.geometry)};
      }
    }
    return {runs_, run};
  }

  const Line& line_;
  float* zeros_;
  Run* runs_;
};

/// Calls `body(channel, count)` for each vector of channels. All but the last have a constant count.
template <class Body>
DET_INLINE void forEachVector(int64_t channels, const Body& body) {
  int64_t channel = 0;
  for (; channel + kLanes <= channels; channel += kLanes) body(channel, kLanes);
  if (channel < channels) body(channel, channels - channel);
}

/// How many lines make a task.
inline int64_t linesPerTask(const Geometry& geometry, int64_t width) {
  return divideUp(kTaskProducts / geometry.taps() / geometry.channels + 1, width);
}

}  // namespace det::convolution::depthwise
