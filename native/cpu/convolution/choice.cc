#include "cpu/convolution/choice.h"

#include "cpu/convolution/method.h"

namespace det::convolution {

Algorithm chooseAlgorithm(const PlanRequest& request) {
  const Geometry& geometry = request.layer.geometry;
  if (geometry.groups > 1 && kDepthwise.supports(geometry)) return {Scheme::depthwise, false};
  const bool singleWindow = request.direction == Direction::dataGradient &&
                            request.layer.output.pixels() == 1 && geometry.taps() > 1 &&
                            geometry.taps() <= kMaxStride;
  return {singleWindow ? Scheme::singleWindow : Scheme::direct, false};
}

}  // namespace det::convolution
