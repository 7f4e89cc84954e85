// Turns a quantized convolution's sums into its output, as floats or as bytes.
#pragma once

#include <numeric>

#include "cpu/quantized/source.h"

namespace det::quantized {

/// The pixels whose sums are finished together. It is a multiple of every tile's rows.
constexpr int64_t kBlockPixels = 48;

struct Finisher {
  /// For each filter, padded to kChannelUnit like the grids.
  const float *scales = nullptr, *biases = nullptr;
  int64_t filters = 0;
  Activation activation = Activation::none;
  /// They follow the activation, as in `Epilogue`.
  float scale = 1, shift = 0;
  bool lateResidual = false;
  Part residual;
  Grid residualGrid;
  /// One of the two outputs, which has `stride` values a pixel.
  float* floats = nullptr;
  uint8_t* bytes = nullptr;
  int64_t stride = 0;
  Grid grid;

  /// Finishes the sums [pixels][kVectors] of the pixels from `first` on. The last row must be repeated up to
  /// a multiple of kRowsAtOnce.
  template <int kVectors>
  void finish(const Ints* sums, int64_t first, int64_t pixels, int64_t firstFilter) const {
    const auto run = [&](auto function) { finishWith<kVectors>(function, sums, first, pixels, firstFilter); };
    if (activation == Activation::none) return run([](Floats x) { return x; });
    if (activation == Activation::silu) return run([](Floats x) { return coarseSilu(x); });
    withActivation(activation, run);
  }

  /// Enough vectors to hide each step's latency, in a multiple of the four that `toBytes` takes.
  template <int kVectors>
  static constexpr int kRowsAtOnce = kVectors == 3 ? 4 : 8 / kVectors;

 private:
  template <int kVectors, class Function>
  __attribute__((noinline)) void finishWith(Function function, const Ints* sums, int64_t first, int64_t count,
                                            int64_t firstFilter) const {
    constexpr int kRows = kRowsAtOnce<kVectors>, kValues = kRows * kVectors;
    // Stores cannot alias a local copy, so its fields stay in registers.
    const Finisher own = *this;
    const bool isRescaled = scale != 1 || shift != 0;
    Floats factors[kVectors] = {};
    for (int vector = 0; vector < kVectors && own.bytes; ++vector)
      factors[vector] = 1 / load(own.grid.steps + firstFilter + vector * kLanes);

    for (int64_t done = 0; done < count; done += kRows, sums += kValues) {
      // The last pixel stands in for those past the end.
      const int64_t last = minimum<int64_t>(kRows, count - done) - 1;
      const auto pixelOf = [&](int index) { return first + done + minimum<int64_t>(index / kVectors, last); };
      const auto channelOf = [&](int index) { return firstFilter + index % kVectors * kLanes; };
      // Only the last kChannelUnit channels may hold padding.
      const auto lanesOf = [&](int index) {
        return index % kVectors < kVectors - kChannelUnit / kLanes
                   ? kLanes
                   : clamp<int64_t>(own.filters - channelOf(index), 0, kLanes);
      };
      Floats values[kValues];
      const auto each = [&](const auto& step) __attribute__((always_inline)) {
        DET_UNROLL
        for (int index = 0; index < kValues; ++index) step(values[index], index, channelOf(index));
      };
      const auto addResidual = [&]() __attribute__((always_inline)) {
        const Part& part = own.residual;
        if (part.floats) {
          each([&](Floats& value, int index, int64_t channel) {
            value += load(part.floats + pixelOf(index) * part.map.channels + channel, lanesOf(index));
          });
        } else if (part.bytes) {
          each([&](Floats& value, int index, int64_t channel) {
            const Floats stored =
                loadBytes(part.bytes + pixelOf(index) * part.map.channels + channel, lanesOf(index));
            value +=
                (stored - load(own.residualGrid.zeros + channel)) * load(own.residualGrid.steps + channel);
          });
        }
      };

      each([&](Floats& value, int index, int64_t channel) {
        value = convert<Floats>(sums[index]) * load(own.scales + channel) + load(own.biases + channel);
      });
      if (!own.lateResidual) addResidual();
      each([&](Floats& value, int, int64_t) { value = function(value); });
      if (isRescaled) each([&](Floats& value, int, int64_t) { value = value * own.scale + own.shift; });
      if (own.lateResidual) addResidual();
      if (own.floats) {
        each([&](Floats& value, int index, int64_t channel) {
          store(own.floats + pixelOf(index) * own.stride + channel, value, lanesOf(index));
          prefetchToWrite(own.floats, (pixelOf(index) + kBlockPixels) * own.stride + channel);
        });
        continue;
      }
      each([&](Floats& value, int index, int64_t channel) {
        value = value * factors[index % kVectors] + load(own.grid.zeros + channel);
      });
      // The vectors that go to one pixel in one move.
      constexpr int kMove = std::gcd(kVectors, 4);
      DET_UNROLL
      for (int four = 0; four < kValues; four += 4) {
        const Bytes packed = toBytes(values[four], values[four + 1], values[four + 2], values[four + 3]);
        DET_UNROLL
        for (int index = four; index < four + 4; index += kMove) {
          uint8_t* to = own.bytes + pixelOf(index) * own.stride + channelOf(index);
          memcpy(to, reinterpret_cast<const uint8_t*>(&packed) + (index - four) * kLanes, kMove * kLanes);
          if (index == four) prefetchToWrite(to, kBlockPixels / sizeof(float) * own.stride);
        }
      }
    }
  }
};

}  // namespace det::quantized
