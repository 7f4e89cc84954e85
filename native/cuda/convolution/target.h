// Where a pass's sums go: which pixels it computes, and the GPU's form of the epilogue.
#pragma once

#include "cuda/convolution/operands.h"
#include "cuda/divisor.h"
#include "cuda/typed.h"

namespace det::convolution {

/// A pixel of the target as one word: its index if it is computed, else `kAbsent`, or a code for one that is
/// zeroed.
struct TargetPixel {
  static constexpr int kAbsent = -1;
  int code;

  DET_INLINE static TargetPixel zeroed(int index) { return {kAbsent - 1 - index}; }
  DET_INLINE bool isComputed() const { return code >= 0; }
  DET_INLINE bool exists() const { return code != kAbsent; }
  /// An absent pixel stands for the first, which is always safe to read.
  DET_INLINE int index() const { return maximum(maximum(code, kAbsent - 1 - code), 0); }
};

struct Target {
  Epilogue epilogue;
  int channels;
  gpu::Divisor imagePixels, segmentImages;
  /// Each may be null. `Pass` documents the first two.
  const int32_t* counts;
  const float* needed;
  /// Becomes 1 if a sum is not finite, which is how a float16 that overflowed shows.
  int32_t* alarm;

  Target(const Call& call, const Pass& pass)
      : epilogue(pass.epilogue),
        channels(int(pass.targetMap().channels)),
        imagePixels(narrow(pass.targetMap().pixels())),
        segmentImages(narrow(pass.batch / maximum<int64_t>(pass.counts.size, 1))),
        counts(pass.counts.size > 0 ? pass.counts.data : nullptr),
        needed(pass.needed),
        alarm(const_cast<int32_t*>(call.optional<int32_t>(7, {1}).data)) {
    narrow(pass.batch * imagePixels.value());
  }

  DET_INLINE bool maySkip() const { return counts || needed; }

  DET_INLINE TargetPixel pixel(int index) const {
    if (counts) {
      const auto [segment, image] = segmentImages.divide(imagePixels.divide(index).quotient);
      if (image >= counts[segment]) return TargetPixel::zeroed(index);
    }
    return needed && needed[index] == 0 ? TargetPixel::zeroed(index) : TargetPixel{index};
  }

  /// Finishes and stores kWidth channels, from `channel` on, of several pixels. Each step covers them all, so
  /// that their reads overlap.
  template <int kPixels, int kWidth>
  DET_INLINE void finish(float (&sums)[kPixels][kWidth], const TargetPixel (&pixels)[kPixels],
                         int channel) const {
    const auto each = [&](const auto& step) {
      DET_UNROLL
      for (int at = 0; at < kPixels * kWidth; ++at)
        step(sums[at / kWidth][at % kWidth], at / kWidth, at % kWidth);
    };
    const auto offsetOf = [&](int pixel) { return int64_t(pixels[pixel].index()) * channels + channel; };
    const auto combine = [&](StoredInput map, const auto& step) {
      float values[kPixels][kWidth];
      withType(map, [&](StoredInput typed) {
        DET_UNROLL
        for (int pixel = 0; pixel < kPixels; ++pixel) typed.read(offsetOf(pixel), values[pixel]);
      });
      each([&](float& sum, int pixel, int at) { sum = step(sum, values[pixel][at]); });
    };
    const auto add = [](float sum, float value) { return sum + value; };
    if (alarm) {
      float zero = 0;
      each([&](float& sum, int, int) { zero += 0 * sum; });
      if (zero != 0) *alarm = 1;
    }
    if (epilogue.bias) {
      float bias[kWidth];
      StoredInput{reinterpret_cast<const std::byte*>(epilogue.bias)}.read(channel, bias);
      each([&](float& sum, int, int at) { sum += bias[at]; });
    }
    if (epilogue.residual && !epilogue.lateResidual) combine(epilogue.residual, add);
    withActivation(epilogue.activation,
                   [&](auto function) { each([&](float& sum, int, int) { sum = function(sum); }); });
    if (epilogue.residual && epilogue.lateResidual) combine(epilogue.residual, add);
    if (epilogue.gate) combine(epilogue.gate, [](float sum, float gate) { return gate > 0 ? sum : 0; });
    if (maySkip()) each([&](float& sum, int pixel, int) { sum = pixels[pixel].isComputed() ? sum : 0; });
    withType(epilogue.output, [&](StoredOutput typed) {
      DET_UNROLL
      for (int pixel = 0; pixel < kPixels; ++pixel) {
        if (pixels[pixel].exists()) typed.write(offsetOf(pixel), sums[pixel]);
      }
    });
  }
};

}  // namespace det::convolution
