#include "cpu/convolution/choice.h"

#include "cpu/convolution/method.h"
#include "cpu/convolution/winograd_transforms.h"

namespace det::convolution {
namespace {

/// Winograd's packed filter is four times larger. On smaller maps, packing and reading it cost more than is
/// saved.
constexpr int64_t kWinogradPixels = 40;
/// With fewer channels, most lanes of the input transform are idle.
constexpr int64_t kWinogradChannels = 8;

/// Shallower or narrower products do not repay the encoding of 16-bit values.
constexpr int64_t kPairedDepth = 64, kPairedColumns = 16;

bool winogradPays(const Geometry& geometry, const Map& target) {
  using namespace winograd;
  if (!kWinograd.supports(geometry) || geometry.channels < kWinogradChannels) return false;
  // Thin maps waste much of each tile. A third of the multiplications must go, to pay for the transforms.
  const int64_t tiles = divideUp(target.height, kTile) * divideUp(target.width, kTile);
  return target.pixels() >= kWinogradPixels &&
         3 * kPositions * tiles <= 2 * geometry.taps() * target.pixels();
}

Scheme chooseScheme(const Layer& layer, Direction direction) {
  const Geometry& geometry = layer.geometry;
  const bool backward = direction == Direction::dataGradient;
  if (geometry.groups > 1 && kDepthwise.supports(geometry)) return Scheme::depthwise;
  if (backward && layer.output.pixels() == 1 && geometry.taps() > 1 && geometry.taps() <= kMaxStride) {
    return Scheme::singleWindow;
  }
  return winogradPays(geometry, backward ? layer.input : layer.output) ? Scheme::winograd : Scheme::direct;
}

bool pairsPay(const Geometry& geometry, Direction direction, Scheme scheme) {
  if (!kHasPairs || scheme == Scheme::depthwise) return false;
  // The filter gradient's depth is the whole batch's pixels.
  if (direction == Direction::filterGradient) return true;
  const Sweep sweep = firstSweep(geometry, direction);
  const int64_t depth = sweep.sourceChannels * (scheme == Scheme::direct ? geometry.taps() : 1);
  return depth >= kPairedDepth && sweep.targetChannels >= kPairedColumns;
}

}  // namespace

Algorithm chooseAlgorithm(const PlanRequest& request) {
  const Scheme scheme = chooseScheme(request.layer, request.direction);
  return {scheme, request.reduced && pairsPay(request.layer.geometry, request.direction, scheme)};
}

}  // namespace det::convolution
