// The ways to run a convolution on the GPU. Operands have been checked, and no result is empty.
#pragma once

#include "cuda/convolution/operands.h"

namespace det::convolution {

void convolveByProduct(const Call& call, Algorithm algorithm, const Pass& pass);
void filterGradientByProduct(const Call& call, Algorithm algorithm, const FilterGradient& gradient);

/// A depthwise filter is packed as [taps, channels].
void packDepthwise(const Call& call, const Packing& packing);
void convolveDepthwise(const Call& call, const Pass& pass);
void filterGradientDepthwise(const Call& call, const FilterGradient& gradient);

/// The product kernels need every coordinate, in or outside the maps, to fit `narrow`.
inline void checkReach(const Layer& layer) {
  const auto checkAxis = [](const Window& window, int64_t input, int64_t output) {
    narrow(input + output * window.stride + window.padding + window.taps * window.dilation);
  };
  checkAxis(layer.geometry.y, layer.input.height, layer.output.height);
  checkAxis(layer.geometry.x, layer.input.width, layer.output.width);
}

}  // namespace det::convolution
