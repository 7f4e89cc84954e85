#include "cpu/convolution/choice.h"

#include "cpu/convolution/lines.h"
#include "cpu/convolution/method.h"
#include "cpu/convolution/winograd_grid.h"
#include "cpu/convolution/winograd_transforms.h"
#include "cpu/planar/depthwise.h"
#include "cpu/planar/filter.h"
#include "cpu/quantized/filter.h"

namespace det::convolution {
namespace {

/// Winograd's packed filter is four times larger. On smaller maps, packing and reading it cost more than is
/// saved.
constexpr int64_t kWinogradPixels = 40;
/// With fewer channels, most lanes of the input transform are idle.
constexpr int64_t kWinogradChannels = 8;

/// Shallower or narrower products do not repay the encoding of 16-bit values.
constexpr int64_t kPairedDepth = 64, kPairedColumns = 16;
/// A direct product of one chunk can go without any encoding in float32, so there they need more columns.
constexpr int64_t kPairedShallowColumns = 56;

/// The other forms have larger filters or save less, so they need more tiles and channels to pay.
constexpr int64_t kManyTiles = 96, kManyChannels = 64;

/// The methods that work a line at a time need lines that fill their tiles, and enough of them for the
/// threads.
constexpr int64_t kLineWidth = 16, kLeastLines = 8;
/// With no more channels than this, finding a step for each pixel costs what 16 bits would save.
constexpr int64_t kScaledChannels = 16;
/// In pairs of a channel and a filter: the layers so narrow that lines beat Winograd, and the pointwise ones
/// whose gradient is thin in float32. Wider vectors leave more of the other methods' panels empty.
constexpr int64_t kNarrowPairs = 32 * kLanes, kThinPairs = 25 * kLanes * kLanes;

template <class Form>
int64_t tilesOf(const Geometry& geometry, const Map& target) {
  using winograd::TileGrid;
  return TileGrid::tilesAlong(target.height, Form::kTile, geometry.y.dilation) *
         TileGrid::tilesAlong(target.width, Form::kTile, geometry.x.dilation);
}

/// The multiplications for each pair of a channel and a filter.
template <class Form>
int64_t productsOf(const Geometry& geometry, const Map& target) {
  return Form::kPoints * Form::kPoints * tilesOf<Form>(geometry, target);
}

template <class Form>
bool isAmple(const Geometry& geometry, const Map& target) {
  return tilesOf<Form>(geometry, target) >= kManyTiles && geometry.channels >= kManyChannels;
}

Scheme chooseScheme(const PlanRequest& request) {
  using namespace winograd;
  const auto& [geometry, input, output] = request.layer;
  const bool backward = request.direction == Direction::dataGradient;
  if (geometry.groups > 1 && kDepthwise.supports(geometry)) return Scheme::depthwise;
  if (backward && output.pixels() == 1 && geometry.taps() > 1 && geometry.taps() <= kMaxStride) {
    return Scheme::singleWindow;
  }
  const Map& target = backward ? input : output;
  // Thin maps waste much of each tile. A third of the multiplications must go, to pay for the transforms.
  const auto pays = [&](int64_t products) { return 3 * products <= 2 * geometry.taps() * target.pixels(); };
  if (request.direction == Direction::forward && kStridedWinograd.supports(geometry) &&
      isAmple<StridedTiles>(geometry, target) && pays(productsOf<StridedTiles>(geometry, target))) {
    return Scheme::stridedWinograd;
  }
  const int64_t products = productsOf<SmallTiles>(geometry, target);
  if (!kWinograd.supports(geometry) || geometry.channels < kWinogradChannels ||
      target.pixels() < kWinogradPixels || !pays(products)) {
    return Scheme::direct;
  }
  const bool exact = !(request.reduced && kHasPairs) && request.direction != Direction::filterGradient;
  return exact && isAmple<LargeTiles>(geometry, target) &&
                 10 * productsOf<LargeTiles>(geometry, target) <= 9 * products
             ? Scheme::largeWinograd
             : Scheme::winograd;
}

bool pairsPay(const Geometry& geometry, Direction direction, Scheme scheme) {
  if (!kHasPairs || scheme == Scheme::depthwise) return false;
  // The filter gradient's depth is the whole batch's pixels.
  if (direction == Direction::filterGradient) return true;
  const Sweep sweep = firstSweep(geometry, direction);
  const int64_t depth = sweep.sourceChannels * (scheme == Scheme::direct ? geometry.taps() : 1);
  const bool shallow = scheme == Scheme::direct && depth <= kChunk;
  return depth >= kPairedDepth && sweep.targetChannels >= (shallow ? kPairedShallowColumns : kPairedColumns);
}

bool linesPay(const PlanRequest& request, Scheme otherwise) {
  const auto& [geometry, input, output] = request.layer;
  if (!fitsLines(geometry, request.direction)) return false;
  if (geometry.taps() == 1 && firstSweep(geometry, request.direction).sourceChannels <= kScaledChannels)
    return false;
  const bool readsImage =
      request.direction == Direction::forward && geometry.channels <= 4 && geometry.taps() > 1;
  return readsImage ||
         (output.width >= kLineWidth && output.height >= kLeastLines &&
          (otherwise == Scheme::direct || geometry.channels * geometry.filters <= kNarrowPairs));
}

bool isThin(const Layer& layer, bool paired, Scheme otherwise) {
  const auto& [geometry, input, output] = layer;
  if (!kThin.supports(geometry)) return false;
  const int64_t pairs = geometry.channels * geometry.filters;
  if (!paired)
    return output.width >= kLineWidth && pairs <= (geometry.taps() > 1 ? kThinPairs / 12 : kThinPairs);
  // Each image adds to all of the sums, which must be worth it, and they should stay in the cache.
  const int64_t mostWeights = 1024 * minimum<int64_t>(output.pixels(), 16 * kLanes);
  return output.width >= 6 && output.height >= 6 &&
         (otherwise == Scheme::direct ? pairs * geometry.taps() <= mostWeights : pairs <= 128 * kLanes);
}

bool isPointwise(const Geometry& geometry) {
  const auto keeps = [](const Window& window) {
    return window.taps == 1 && window.stride == 1 && window.padding == 0;
  };
  return keeps(geometry.y) && keeps(geometry.x) && geometry.groups == 1;
}

}  // namespace

Algorithm chooseAlgorithm(const PlanRequest& request) {
  const Scheme scheme = chooseScheme(request);
  if (request.reduced && linesPay(request, scheme)) return {Scheme::lines, true};
  const bool paired = request.reduced && kHasPairs;
  if (request.direction == Direction::filterGradient && isThin(request.layer, paired, scheme))
    return {Scheme::thin, paired};
  return {scheme, request.reduced && pairsPay(request.layer.geometry, request.direction, scheme)};
}

bool isFusible(const PlanRequest& request, Algorithm algorithm) {
  // Smaller maps stay in the cache as they are, and shorter lines would not fill the tiles.
  constexpr int64_t kFusedValues = 1 << 16, kFusedWidth = 16;
  const auto& [geometry, input, output] = request.layer;
  if (request.direction != Direction::forward || output.width < kFusedWidth) return false;
  if (algorithm.scheme == Scheme::depthwise) return geometry.y.dilation == 1;
  return (!algorithm.reduced || algorithm.scheme == Scheme::lines) && isPointwise(geometry) &&
         geometry.channels <= kChunk && maximum(input.size(), output.size()) >= kFusedValues;
}

bool isJoinable(const Layer& layer, Direction direction, Algorithm algorithm) {
  // These two copy each pixel as they encode it.
  const bool encodes = kHasPairs && algorithm.reduced &&
                       (algorithm.scheme == Scheme::lines || algorithm.scheme == Scheme::direct);
  return encodes && direction == Direction::forward && isPointwise(layer.geometry) &&
         layer.input.height == layer.output.height && layer.input.width == layer.output.width;
}

bool planesPay(const PlanRequest& request, Algorithm algorithm) {
  // Threads share out only the pixels, and each reads the whole filter. So a small map must have a small
  // filter.
  constexpr int64_t kLeastPixels = 64, kPairsPerPixel = 512;
  // From so many pairs of a channel and a filter, Winograd gains more than its maps of floats lose.
  constexpr int64_t kWinogradPairs = 64 * 64, kStridedPairs = 256 * 256;
  const auto& [geometry, input, output] = request.layer;
  if (!planar::kPays || !request.reduced || request.direction != Direction::forward ||
      !planar::Window::suits(request.layer) || output.pixels() < kLeastPixels) {
    return false;
  }
  if (geometry.groups > 1)
    return algorithm.scheme == Scheme::depthwise && planar::Depthwise::suits(geometry.x);
  const int64_t pairs = geometry.channels * geometry.filters;
  if (algorithm.scheme == Scheme::winograd && pairs >= kWinogradPairs) return false;
  if (algorithm.scheme == Scheme::stridedWinograd && pairs >= kStridedPairs) return false;
  return geometry.filterSize() <= planar::kMaxDepth && pairs <= kPairsPerPixel * output.pixels();
}

bool bytesPay(const PlanRequest& request, Algorithm algorithm) {
  const Geometry& geometry = request.layer.geometry;
  if (!quantized::kHasDots || !request.reduced || request.direction != Direction::forward ||
      geometry.groups > 1 || geometry.filterSize() > quantized::kMaxDepth) {
    return false;
  }
  // From so many pairs of a channel and a filter, Winograd in 16 bits is as fast as a direct product in 8.
  constexpr int64_t kWinogradPairs = 128 * 128;
  return !kHasPairs || algorithm.scheme != Scheme::winograd ||
         geometry.channels * geometry.filters < kWinogradPairs ||
         tilesOf<winograd::SmallTiles>(geometry, request.layer.output) < kManyTiles;
}

}  // namespace det::convolution
