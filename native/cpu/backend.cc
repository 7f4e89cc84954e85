// The one symbol that each CPU path exports. The build compiles this file and the kernels once a path.
#include "kernels/kernels.h"

#define DET_ENTRY(name) {#name, det::kernels::name},

namespace {
constexpr det::NamedKernel kKernels[] = {DET_SHARED_KERNELS(DET_ENTRY) DET_DEVICE_KERNELS(DET_ENTRY)
                                             DET_CPU_KERNELS(DET_ENTRY)};
}

extern "C" constexpr det::Backend DET_PATH_SYMBOL{DET_PATH_NAME, kKernels, det::kernels::planConvolution};
