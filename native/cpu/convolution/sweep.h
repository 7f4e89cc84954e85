// Describes the forward convolution and the data gradient as the same kind of loop.
//
// The data gradient of a strided convolution splits into stride × stride phases. The pixels of one phase all
// use the same subset of the taps, so each phase is a dense convolution that multiplies by no inserted zeros.
#pragma once

#include <numeric>

#include "kernels/convolution.h"

namespace det::convolution {

/// Along one axis, step i writes the target at `first + i × step`. Its tap j multiplies the source at
/// `origin + i × stride + j × spacing` by the filter at `firstTap + j × tapStep`.
struct Axis {
  int64_t first, step;
  int64_t origin, stride;
  int64_t taps, spacing;
  int64_t firstTap, tapStep;

  int64_t steps(int64_t targetLength) const { return divideUp(targetLength - first, step); }
  int64_t target(int64_t i) const { return first + i * step; }
  int64_t source(int64_t i) const { return origin + i * stride; }
  int64_t tap(int64_t j) const { return firstTap + j * tapStep; }
  /// Whether every tap lies inside the source when the first is at `start`.
  bool fits(int64_t start, int64_t sourceLength) const {
    return start >= 0 && start + (taps - 1) * spacing < sourceLength;
  }
};

inline Axis forwardAxis(const Window& window) {
  return {0, 1, -window.padding, window.stride, window.taps, window.dilation, 0, 1};
}

/// The taps run backwards through the filter, so that they run forwards through the source.
inline Axis gradientAxis(const Window& window, int64_t phase) {
  const int64_t divisor = std::gcd(window.stride, window.dilation), period = window.stride / divisor;
  for (int64_t tap = window.taps - 1; tap >= maximum<int64_t>(0, window.taps - period); --tap) {
    const int64_t reach = phase + window.padding - tap * window.dilation;
    if (reach % window.stride != 0) continue;
    return {phase, window.stride, reach / window.stride, 1, tap / period + 1, window.dilation / divisor,
            tap,   -period};
  }
  return {phase, window.stride, 0, 1, 0, 1, 0, 1};
}

/// One dense convolution: the forward one, or a phase of the data gradient.
struct Sweep {
  Axis y, x;
  /// The channels of one group.
  int64_t sourceChannels, targetChannels;

  int64_t depth() const { return y.taps * x.taps * sourceChannels; }
};

inline Sweep forwardSweep(const Geometry& geometry) {
  return {forwardAxis(geometry.y), forwardAxis(geometry.x), geometry.groupChannels(),
          geometry.groupFilters()};
}

inline Sweep gradientSweep(const Geometry& geometry, int64_t phaseY, int64_t phaseX) {
  return {gradientAxis(geometry.y, phaseY), gradientAxis(geometry.x, phaseX), geometry.groupFilters(),
          geometry.groupChannels()};
}

/// At stride 1 this is the only one.
inline Sweep firstSweep(const Geometry& geometry, Direction direction) {
  return direction == Direction::forward ? forwardSweep(geometry) : gradientSweep(geometry, 0, 0);
}

template <class Body>
void forEachSweep(const Geometry& geometry, Direction direction, const Body& body) {
  if (direction == Direction::forward) return body(forwardSweep(geometry));
  for (int64_t y = 0; y < geometry.y.stride; ++y) {
    for (int64_t x = 0; x < geometry.x.stride; ++x) body(gradientSweep(geometry, y, x));
  }
}

/// The images of a batch that are to be computed.
struct Images {
  int64_t count;
  /// Null when they are the first `count`.
  const int64_t* indices = nullptr;

  int64_t operator[](int64_t index) const { return indices ? indices[index] : index; }
};

/// Walks over [image][height][width] without dividing at each step.
struct GridCursor {
  int64_t height, width, image, y, x;

  GridCursor(int64_t height, int64_t width, int64_t index)
      : height(height),
        width(width),
        image(index / width / height),
        y(index / width % height),
        x(index % width) {}

  void advance() {
    if (++x < width) return;
    x = 0;
    if (++y < height) return;
    y = 0;
    ++image;
  }
};

}  // namespace det::convolution
