// What a convolution does to each sum before it stores it.
#pragma once

#include "kernels/activations.h"
#include "kernels/stored.h"
#include "kernels/unroll.h"

namespace det {

#define DET_NAME(name) name,
enum class Activation { none, DET_ACTIVATIONS(DET_NAME) };
#undef DET_NAME

/// GELU would make a GPU's convolutions a sixth longer in code, for the sake of one layer in a model.
constexpr Activation kLastActivation = kLanes > 1 ? Activation::gelu : Activation::silu;

/// A convolution's feature maps. Only a GPU's may have 16 bits.
using InputMap = std::conditional_t<kLanes == 1, StoredInput, const float*>;
using OutputMap = std::conditional_t<kLanes == 1, StoredOutput, float*>;

template <class Byte>
auto toMap(const Stored<Byte>& stored) {
  if constexpr (kLanes == 1) {
    return stored;
  } else {
    return stored.template as<float>();
  }
}

/// Calls `use(function)` with an activation's function of lanes, unless it is `none`.
template <class Use>
DET_INLINE void withActivation(Activation activation, const Use& use) {
#define DET_CASE(name)                                                                \
  if constexpr (Activation::name <= kLastActivation) {                                \
    if (activation == Activation::name) return use([](Floats x) { return name(x); }); \
  }
  DET_ACTIVATIONS(DET_CASE)
#undef DET_CASE
}

#if DET_LANES > 1
/// Unrolled into every tile's epilogue, SiLU and GELU would crowd the products out of the instruction cache.
__attribute__((noinline)) inline void applySmooth(Activation activation, Floats* values, int count) {
  if (activation == Activation::gelu) {
    for (int at = 0; at < count; ++at) values[at] = gelu(values[at]);
    return;
  }
  DET_UNROLL_BY_4
  for (int at = 0; at < count; ++at) values[at] = silu(values[at]);
}
#endif

/// Stores activation(sum + bias + residual), or zero where the gate is not positive. The bias has one value a
/// channel, the residual and the gate have the output's shape, and each of the three may be null. The
/// output may be the residual or the gate.
struct Epilogue {
  OutputMap output{};
  const float* bias = nullptr;
  InputMap residual{}, gate{};
  Activation activation = Activation::none;
  /// Whether the residual comes after the activation, as in Darknet's blocks.
  bool lateResidual = false;

#if DET_LANES > 1
  /// Null, or one value each: the activation's result is multiplied by the first, and gains the second.
  const float *scale = nullptr, *shift = nullptr;

  /// Finishes kVectors vectors of channels, from `channel` on, of the pixels whose values start at `pixels`.
  /// A lone vector may hold just `count` channels. Each step covers the whole tile, so that its test is made
  /// once.
  template <int kPixels, int kVectors>
  DET_INLINE void finish(Floats (&tile)[kPixels][kVectors], const int64_t* pixels, int64_t channel,
                         int64_t count = kLanes) const {
    int64_t starts[kPixels];
    for (int pixel = 0; pixel < kPixels; ++pixel) starts[pixel] = pixels[pixel];
    const auto each = [&](const auto& step) __attribute__((always_inline)) {
      DET_UNROLL
      for (int index = 0; index < kPixels * kVectors; ++index) {
        step(tile[index / kVectors][index % kVectors], starts[index / kVectors],
             channel + index % kVectors * kLanes);
      }
    };
    const auto addResidual = [&](Floats& value, int64_t pixel, int64_t at) {
      value += load(residual + pixel + at, count);
    };
    if (bias) each([&](Floats& value, int64_t, int64_t at) { value += load(bias + at, count); });
    if (residual && !lateResidual) each(addResidual);
    if (activation == Activation::silu || activation == Activation::gelu) {
      Floats values[kPixels * kVectors], *next = values;
      each([&](Floats& value, int64_t, int64_t) { *next++ = value; });
      applySmooth(activation, next = values, kPixels * kVectors);
      each([&](Floats& value, int64_t, int64_t) { value = *next++; });
    } else {
      withActivation(activation, [&](auto function) __attribute__((always_inline)) {
        each([&](Floats& value, int64_t, int64_t) { value = function(value); });
      });
    }
    if (scale)
      each([&, a = *scale, b = shift ? *shift : 0](Floats& value, int64_t, int64_t) {
        value = value * a + b;
      });
    if (residual && lateResidual) each(addResidual);
    if (gate) {
      each([&](Floats& value, int64_t pixel, int64_t at) {
        value = load(gate + pixel + at, count) > 0 ? value : Floats{};
      });
    }
    each(
        [&, to = output](Floats& value, int64_t pixel, int64_t at) { store(to + pixel + at, value, count); });
  }
#endif
};

}  // namespace det
