// The ways to compute a convolution. Each receives operands that have been checked.
#pragma once

#include "cpu/convolution/format.h"
#include "cpu/convolution/sweep.h"
#include "cpu/device.h"

namespace det::convolution {

struct Method {
  bool (*supports)(const Geometry&);
  int64_t (*packedFloats)(const Format&, const Geometry&, Direction);
  void (*pack)(Device&, const Format&, const Packing&, float* packed);
  /// Must leave the device's workspace alone, which holds the list of images.
  void (*convolve)(Device&, const Format&, const Pass&, const Images&, const float* packed);
  /// There is at least one output pixel.
  void (*filterGradient)(Device&, const Format&, const FilterGradient&);
};

extern const Method kDirect, kDepthwise, kWinograd, kLargeWinograd, kStridedWinograd, kLines, kThin;

void directFilterGradient(Device&, const Format&, const FilterGradient&);
void depthwiseFilterGradient(Device&, const Format&, const FilterGradient&);
void winogradFilterGradient(Device&, const Format&, const FilterGradient&);

}  // namespace det::convolution
