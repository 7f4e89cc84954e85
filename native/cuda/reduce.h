// The reduction that other kernels use for their partial sums.
#pragma once

#include "runtime/call.h"

namespace det::gpu {

/// Adds `rows` arrays of `size` values in a fixed order. It is one launch, and uses no workspace.
void sumRows(const Call& call, const float* partial, int64_t rows, int64_t size, float* total);

}  // namespace det::gpu
