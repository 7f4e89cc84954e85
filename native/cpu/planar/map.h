// A feature map in 16 bits, in the form that the planar product reads.
//
// The lanes hold pixels, so any number of channels fills them, and a pixel's norm needs no sum across lanes.
// An image's pixels, row after row, are cut into vectors. A map is i32 [N, vectors, words + 1, kLanes]: a
// word pairs two neighbouring channels, and the last entry is the L2 norm of each pixel, as a float. A
// channel's value is its int16 times that norm over Int16::kNorm. Lanes that hold no pixel have a norm of 0,
// and no others do.
#pragma once

#include "cpu/convolution/partition.h"
#include "cpu/planar/words.h"
#include "kernels/convolution.h"

namespace det::planar {

using convolution::Map;
using convolution::Range;

constexpr int64_t wordsOf(int64_t channels) { return divideUp(channels, 2); }
/// The floats from one vector of pixels to the next.
constexpr int64_t strideOf(int64_t channels) { return (wordsOf(channels) + 1) * kLanes; }
inline int64_t vectorsOf(const Map& map) { return divideUp(map.pixels(), kLanes); }

/// Whether, with a stride of 2, a vector of the output lies over two whole vectors in each of two rows.
inline bool hasWholePairs(const Map& map) { return map.width % (2 * kLanes) == 0; }

/// Calls `body(index, row, pixel)` with the first pixel of both such pairs under each of the output's
/// `vectors`. It is −1 below the map.
template <class Body>
DET_INLINE void forEachPair(const Map& map, Range vectors, const Body& body) {
  const int64_t width = map.width, height = map.height;
  int64_t y = vectors.begin * 2 * kLanes / width * 2, x = vectors.begin * 2 * kLanes % width;
  for (int64_t index = 0; index < vectors.size(); ++index) {
    for (int row = 0; row < 2; ++row) body(index, row, y + row < height ? (y + row) * width + x : -1);
    if ((x += 2 * kLanes) == width) x = 0, y += 2;
  }
}

/// Some channels of consecutive vectors of pixels.
struct Encoded {
  const float *words, *norms;
  int64_t stride;

  /// The whole of a map that starts at `data`.
  static Encoded of(const float* data, int64_t channels) {
    return {data, data + wordsOf(channels) * kLanes, strideOf(channels)};
  }

  Encoded operator+(int64_t vectors) const {
    return {words + vectors * stride, norms + vectors * stride, stride};
  }
};

/// Rounds [channels][kLanes] floats to words, which may take their place, and gives their norms. A norm is
/// not finite if a value was not, which carries NaN and infinity into the next product.
DET_INLINE Floats encode(const float* values, int64_t channels, float* words) {
  const auto at = [&](int64_t channel) { return load(values + channel * kLanes); };
  // The floor makes up for squares that underflowed.
  Floats squares[4] = {splat(1e-35f)};
  int64_t channel = 0;
  for (; channel + 4 <= channels; channel += 4) {
    DET_UNROLL
    for (int chain = 0; chain < 4; ++chain) squares[chain] += at(channel + chain) * at(channel + chain);
  }
  for (; channel < channels; ++channel) squares[0] += at(channel) * at(channel);
  const Floats factors = Int16::kNorm * inverseRoot((squares[0] + squares[1]) + (squares[2] + squares[3]));
  for (channel = 0; channel + 2 <= channels; channel += 2, words += kLanes)
    store(words, Floats(Int16::pair(at(channel) * factors, at(channel + 1) * factors)));
  if (channel < channels) store(words, Floats(Int16::pair(at(channel) * factors, Floats{})));
  return Int16::kNorm / factors;
}

/// As integers, the bits of NaN are above all others.
DET_INLINE Ints magnitudeOf(Floats values) { return Ints(absolute(values)); }

DET_INLINE float largestMagnitude(Ints magnitudes) {
  int32_t bits = 0;
  for (int lane = 0; lane < kLanes; ++lane) bits = maximum(bits, magnitudes[lane]);
  return bitCast<float>(bits);
}

/// What `firstOfPair` and `secondOfPair` are multiplied by, to give the values.
DET_INLINE Floats unitOf(Floats norms) { return norms * (0x1p-16f / Int16::kNorm); }

/// The largest factor of `scalePairs` is just under 1, so a norm that others are brought to is this much
/// more.
constexpr float kHeadroom = 32768.f / 32767;

/// Copies words whose norms are `shares` of the new ones, each from 0 to 1 / kHeadroom.
DET_INLINE void rescale(const float* from, int64_t words, Floats shares, float* to, int64_t wordStride) {
  const Words factors = Int16::pair(shares * 32768.f, shares * 32768.f);
  for (int64_t word = 0; word < words; ++word)
    store(to + word * wordStride, scalePairs(load(from + word * kLanes), factors));
}

}  // namespace det::planar
