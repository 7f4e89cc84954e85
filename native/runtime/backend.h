// What the runtime needs from a set of kernels.
#pragma once

#include <span>
#include <string_view>

#include "runtime/call.h"

namespace det {

using Kernel = void (*)(const Call&);

struct NamedKernel {
  const char* name;
  Kernel run;
};

/// How one convolution will run, which decides the layout and size of its packed filter.
struct ConvolutionPlan {
  /// Opaque to callers, who pass it on as the `algorithm` attribute. Equal values mean equal layouts.
  int algorithm;
  int64_t packedBytes;
  /// Whether it can be a part of a convolutionBlock, and gains by that.
  bool fusible = false;
  /// Whether it can read a concatenation of channels from its parts.
  bool joinable = false;
  /// The size of its filter for quantizedConvolution, or 0 unless that kernel would be faster.
  int64_t quantizedBytes = 0;
  /// The pixels in a vector of planarConvolution, or 0 unless that kernel would be faster, and the size of
  /// the filter that packPlanarFilter gives.
  int64_t planarLanes = 0, planarBytes = 0;
};

struct Backend {
  const char* name;
  std::span<const NamedKernel> kernels;
  ConvolutionPlan (*planConvolution)(const Attributes&);
  /// A GPU's kernels live in the plug-in, which runs them by name. Here they have no function.
  bool isGpu = false;

  Kernel find(std::string_view kernel) const {
    for (const NamedKernel& entry : kernels) {
      if (kernel == entry.name) return entry.run;
    }
    fail("there is no kernel named " + std::string(kernel));
  }
};

}  // namespace det
