// An image in one colour space, and what Selective Search measures at each of its pixels.
//
// All of it is integer arithmetic, so it is the same on every processor.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace det::search {

/// Packed 8-bit RGB, [height, width, 3].
struct Image {
  const uint8_t* data;
  int width, height;
};

/// Planes of equal size, [planes, height, width].
template <class T>
struct Planes {
  int width = 0, height = 0;
  std::vector<T> values;

  Planes() = default;
  Planes(int planes, int width, int height)
      : width(width), height(height), values(size_t(planes) * width * height) {}

  int area() const { return width * height; }
  T* row(int plane, int y) { return values.data() + (size_t(plane) * height + y) * width; }
  const T* row(int plane, int y) const { return values.data() + (size_t(plane) * height + y) * width; }
};

enum class ColourSpace { hsv, lab };

constexpr int kChannels = 3;
/// Smoothed channels count in sixteenths of an 8-bit level.
constexpr int kStepsPerLevel = 16;

/// Three channels from 0 to 255: hue, saturation and value, or 2.55 L*, a* + 128 and b* + 128 under D65.
Planes<uint8_t> convert(Image image, ColourSpace space);

/// A Gaussian of σ 0.8, which repeats the border's pixels.
Planes<int16_t> smooth(const Planes<uint8_t>& channels);

constexpr int kColourBins = 25;
/// The derivative is taken along 4 axes. Its sign tells the 8 orientations apart, and each has 10 bins.
constexpr int kAxes = 4, kTextureBins = 20;
/// A bin's width, as the difference of the two smoothed pixels on either side.
constexpr int kTextureBinSteps = 4 * kStepsPerLevel;

/// Each pixel's bin in the colour histogram of each channel.
Planes<uint8_t> colourBins(const Planes<uint8_t>& channels);

/// Each pixel's bin in the histograms of Gaussian derivatives, in plane `channel * kAxes + axis`. The axes
/// point right, down, down to the right and up to the right.
Planes<uint8_t> textureBins(const Planes<int16_t>& smoothed);

}  // namespace det::search
