#include "search/channels.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace det::search {
namespace {

using Colour = std::array<int, kChannels>;

Colour toHsv(int red, int green, int blue) {
  const int value = std::max(red, std::max(green, blue));
  const int chroma = value - std::min(red, std::min(green, blue));
  const int fromRed = green - blue + (green < blue ? 6 * chroma : 0);
  const int fromOthers = value == green ? blue - red + 2 * chroma : red - green + 4 * chroma;
  const int sixths = value == red ? fromRed : fromOthers;
  // Floats, because they divide in vectors.
  const auto share = [](int part, int whole) { return int(float(255 * part) / std::max(whole, 1) + 0.5f); };
  return {share(sixths, 6 * chroma), share(chroma, value), value};
}

class Lab {
 public:
  Lab() {
    for (int level = 0; level < 256; ++level) {
      const double coded = level / 255.0;
      linear_[level] = fixed(coded <= 0.04045 ? coded / 12.92 : std::pow((coded + 0.055) / 1.055, 2.4));
    }
    for (int step = 0; step <= kOne; ++step) {
      const double light = double(step) / kOne;
      curve_[step] = fixed(light > 216.0 / 24389 ? std::cbrt(light) : light * 841 / 108 + 4.0 / 29);
    }
  }

  Colour operator()(int red, int green, int blue) const {
    const auto curved = [&](int ofRed, int ofGreen) -> int {
      // Relative to the white point, the three shares sum to one.
      const int ofBlue = kOne - ofRed - ofGreen;
      return curve_[rounded(ofRed * linear_[red] + ofGreen * linear_[green] + ofBlue * linear_[blue])];
    };
    const int x = curved(fixed(0.433953), fixed(0.376219)), y = curved(fixed(0.212671), fixed(0.715160));
    const int z = curved(fixed(0.017758), fixed(0.109477));
    return {rounded((116 * y - 16 * kOne) * 255 / 100), 128 + rounded(500 * (x - y)),
            128 + rounded(200 * (y - z))};
  }

 private:
  static constexpr int kBits = 13, kOne = 1 << kBits;
  static constexpr int fixed(double value) { return int(value * kOne + 0.5); }
  static int rounded(int product) { return (product + kOne / 2) >> kBits; }

  int16_t linear_[256], curve_[kOne + 1];
};

template <class Convert>
Planes<uint8_t> mapPixels(Image image, const Convert& convert) {
  Planes<uint8_t> channels(kChannels, image.width, image.height);
  uint8_t *first = channels.row(0, 0), *second = channels.row(1, 0), *third = channels.row(2, 0);
  for (int pixel = 0, area = channels.area(); pixel < area; ++pixel) {
    const uint8_t* rgb = image.data + size_t(pixel) * kChannels;
    const Colour colour = convert(rgb[0], rgb[1], rgb[2]);
    first[pixel] = colour[0], second[pixel] = colour[1], third[pixel] = colour[2];
  }
  return channels;
}

/// Five taps that sum to 256.
template <class T>
int gaussian(T first, T second, T centre, T fourth, T fifth) {
  return 6 * (first + fifth) + 58 * (second + fourth) + 128 * centre;
}

uint8_t textureBin(int16_t difference) {
  constexpr int16_t kReach = kTextureBins / 2 * kTextureBinSteps;
  return uint16_t(std::clamp<int16_t>(difference + kReach, 0, 2 * kReach - 1)) / kTextureBinSteps;
}

}  // namespace

Planes<uint8_t> convert(Image image, ColourSpace space) {
  if (space == ColourSpace::hsv) return mapPixels(image, toHsv);
  static const Lab toLab;
  return mapPixels(image, toLab);
}

Planes<int16_t> smooth(const Planes<uint8_t>& channels) {
  const int width = channels.width, height = channels.height;
  Planes<int16_t> smoothed(kChannels, width, height);
  std::vector<uint16_t> padded(width + 4);
  uint16_t* sums = padded.data() + 2;
  for (int channel = 0; channel < kChannels; ++channel) {
    for (int y = 0; y < height; ++y) {
      const uint8_t* rows[5];
      for (int tap = 0; tap < 5; ++tap)
        rows[tap] = channels.row(channel, std::clamp(y + tap - 2, 0, height - 1));
      for (int x = 0; x < width; ++x)
        sums[x] = gaussian(rows[0][x], rows[1][x], rows[2][x], rows[3][x], rows[4][x]);
      sums[-2] = sums[-1] = sums[0];
      sums[width] = sums[width + 1] = sums[width - 1];
      constexpr unsigned kDivisor = 256 * 256 / kStepsPerLevel;
      int16_t* out = smoothed.row(channel, y);
      for (int x = 0; x < width; ++x)
        out[x] =
            (gaussian(sums[x - 2], sums[x - 1], sums[x], sums[x + 1], sums[x + 2]) + kDivisor / 2) / kDivisor;
    }
  }
  return smoothed;
}

Planes<uint8_t> colourBins(const Planes<uint8_t>& channels) {
  Planes<uint8_t> bins = channels;
  for (uint8_t& level : bins.values) level = level * kColourBins / 256;
  return bins;
}

Planes<uint8_t> textureBins(const Planes<int16_t>& smoothed) {
  const int width = smoothed.width, height = smoothed.height;
  Planes<uint8_t> bins(kChannels * kAxes, width, height);
  constexpr int kSteps[kAxes][2] = {{1, 0}, {0, 1}, {1, 1}, {1, -1}};
  for (int plane = 0; plane < kChannels * kAxes; ++plane) {
    const int right = kSteps[plane % kAxes][0], down = kSteps[plane % kAxes][1];
    for (int y = 0; y < height; ++y) {
      const int16_t* ahead = smoothed.row(plane / kAxes, std::clamp(y + down, 0, height - 1));
      const int16_t* behind = smoothed.row(plane / kAxes, std::clamp(y - down, 0, height - 1));
      uint8_t* out = bins.row(plane, y);
      for (int x = 1; x < width - 1; ++x) out[x] = textureBin(ahead[x + right] - behind[x - right]);
      for (const int x : {0, width - 1})
        out[x] = textureBin(ahead[std::min(x + right, width - 1)] - behind[std::max(x - right, 0)]);
    }
  }
  return bins;
}

}  // namespace det::search
