// Every kernel, by the name that programs use. Each is documented where it is defined.
#pragma once

#include "runtime/backend.h"

// clang-format off
/// One body serves every device. These are defined in kernels/.
#define DET_SHARED_KERNELS(X) \
  X(concat)                   \
  X(gather)                   \
  X(scatterAdd)               \
  X(dotRows)                  \
  X(maxPool)                  \
  X(maxPoolGradient)          \
  X(resample)                 \
  X(roiAlign)                 \
  X(roiAlignGradient)         \
  X(roiPool)                  \
  X(roiPoolGradient)          \
  X(deformableSum)            \
  X(deformableValueGradient)  \
  X(deformablePointGradient)  \
  X(match)                    \
  X(uniform)                  \
  X(prepareImages)

/// Each device has its own. These are defined in cpu/ and in cuda/.
#define DET_DEVICE_KERNELS(X)  \
  X(elementwise)               \
  X(packFilter)                \
  X(convolution)               \
  X(convolutionDataGradient)   \
  X(convolutionFilterGradient) \
  X(attention)                 \
  X(attentionGradient)         \
  X(assign)                    \
  X(reduce)                    \
  X(moments)                   \
  X(topK)                      \
  X(nms)

/// Only programs for the CPU hold these. They are defined in cpu/.
#define DET_CPU_KERNELS(X) \
  X(convolutionBlock)      \
  X(packPlanarFilter)      \
  X(planarConvolution)     \
  X(packQuantizedFilter)   \
  X(quantizedConvolution)  \
  X(scanCascade)
// clang-format on

namespace det::kernels {

#define DET_DECLARE(name) void name(const Call& call);
DET_SHARED_KERNELS(DET_DECLARE)
DET_DEVICE_KERNELS(DET_DECLARE)
DET_CPU_KERNELS(DET_DECLARE)
#undef DET_DECLARE

ConvolutionPlan planConvolution(const Attributes& attributes);

}  // namespace det::kernels
