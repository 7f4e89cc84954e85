// Chooses a convolution's algorithm.
#pragma once

#include "cpu/convolution/algorithm.h"
#include "kernels/convolution.h"

namespace det::convolution {

/// Depends on the shape alone, so that results repeat.
Algorithm chooseAlgorithm(const PlanRequest& request);

}  // namespace det::convolution
