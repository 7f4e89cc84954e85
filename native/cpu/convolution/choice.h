// Chooses a convolution's algorithm.
#pragma once

#include "cpu/convolution/algorithm.h"
#include "kernels/convolution.h"

namespace det::convolution {

/// Depends on the shape alone, so that results repeat.
Algorithm chooseAlgorithm(const PlanRequest& request);

bool isFusible(const PlanRequest& request, Algorithm algorithm);

bool isJoinable(const Layer& layer, Direction direction, Algorithm algorithm);

/// Whether planarConvolution would be faster than `algorithm`, among other layers of its kind.
bool planesPay(const PlanRequest& request, Algorithm algorithm);

/// Whether 8-bit products would be faster than `algorithm`.
bool bytesPay(const PlanRequest& request, Algorithm algorithm);

}  // namespace det::convolution
