// The convolution kernels: each checks its operands and hands them to the algorithm's method.
#include <algorithm>

#include "cpu/convolution/choice.h"
#include "cpu/convolution/joined.h"
#include "cpu/convolution/method.h"
#include "cpu/launch.h"
#include "cpu/planar/filter.h"
#include "cpu/quantized/filter.h"
#include "kernels/kernels.h"

namespace det::convolution {
namespace {

struct Implementation {
  const Method& method;
  const Format& format;

  int64_t packedBytes(const Geometry& geometry, Direction direction) const {
    if (direction == Direction::filterGradient) return 0;
    return method.packedFloats(format, geometry, direction) * sizeof(float);
  }

  void checkPacked(const Geometry& geometry, Direction direction, const void* data, int64_t bytes) const {
    require(bytes == packedBytes(geometry, direction),
            "the packed filter's size is not the one that was planned");
    require(uintptr_t(data) % sizeof(float) == 0, "the packed filter must be aligned to 4 bytes");
  }
};

/// Also changes `geometry` to the equivalent one that the algorithm computes.
Implementation prepare(Algorithm algorithm, Geometry& geometry) {
  // In the order of Scheme.
  const Method* const methods[] = {&kDirect,        &kDepthwise,       &kDirect, &kWinograd,
                                   &kLargeWinograd, &kStridedWinograd, &kLines,  &kThin};
  const Method& method = *methods[int(algorithm.scheme)];
  require(method.supports(geometry), "the algorithm does not support this geometry");
  if (algorithm.scheme == Scheme::singleWindow) {
    require(geometry.taps() <= kMaxStride, "the algorithm does not support so large a kernel");
    geometry.y.stride = geometry.y.taps;
    geometry.x.stride = geometry.x.taps;
  }
  if (!algorithm.reduced) return {method, kFloat32};
  return {method, kPairs};
}

Algorithm readAlgorithm(const Call& call) {
  return Algorithm::fromCode(int(call.attributes.integer("algorithm", 0, Algorithm::kCodes - 1)));
}

Implementation prepare(const Call& call, Layer& layer) {
  const Algorithm algorithm = readAlgorithm(call);
  require(algorithm.scheme != Scheme::singleWindow || layer.output.pixels() == 1,
          "the algorithm was planned for an output of one pixel");
  return prepare(algorithm, layer.geometry);
}

/// Lists the images within the counts, in the workspace, and writes zeros for the others unless the
/// attribute `leaveUncounted` is set.
Images selectImages(const Call& call, const Pass& pass) {
  if (pass.counts.size == 0) return {pass.batch};
  const int64_t size = pass.targetMap().size();
  int64_t* indices = call.device->workspace<int64_t>(pass.batch);
  int64_t counted = 0, skipped = 0;
  for (int64_t image = 0; image < pass.batch; ++image) {
    indices[isCounted(pass.counts, pass.batch, image) ? counted++ : pass.batch - ++skipped] = image;
  }
  if (call.attributes.integer("leaveUncounted", 0, 1)) return {counted, indices};
  launch(call, skipped, size, [&](int64_t index) {
    std::fill_n(pass.epilogue.output + indices[counted + index] * size, size, 0.0f);
  });
  return {counted, indices};
}

void runPass(const Call& call, Direction direction) {
  constexpr size_t kFirstJoined = 10;
  const auto x = call.input<float>(0, {kAny, kAny, kAny, kAny});
  JoinedMaps joined;
  joined.add(x.data, x.shape[3]);
  for (size_t index = kFirstJoined; index < call.inputs.size(); ++index) {
    const auto map = call.input<float>(index, {x.shape[0], x.shape[1], x.shape[2], kAny});
    joined.add(map.data, map.shape[3]);
  }
  Pass pass = readPass(call, direction, joined.channels() - x.shape[3]);
  if (call.has(kFirstJoined)) {
    require(isJoinable(pass, direction, readAlgorithm(call)) && !pass.needed,
            "the algorithm cannot read joined maps");
    pass.joined = &joined;
  }
  pass.epilogue.scale = call.optional<float>(8, {1}).data;
  pass.epilogue.shift = call.optional<float>(9, {1}).data;
  const Implementation chosen = prepare(call, pass);
  chosen.checkPacked(pass.geometry, direction, pass.packed.data, pass.packed.size);
  if (pass.batch == 0 || pass.targetMap().pixels() == 0) return;
  chosen.method.convolve(*call.device, chosen.format, pass, selectImages(call, pass),
                         reinterpret_cast<const float*>(pass.packed.data));
}

}  // namespace
}  // namespace det::convolution

namespace det::kernels {

using namespace det::convolution;

/// Attributes: the geometry, `input` (H, W, C), `output` (OH, OW, K), `direction` and `reduced`.
ConvolutionPlan planConvolution(const Attributes& attributes) {
  PlanRequest request = readPlanRequest(attributes);
  const Algorithm algorithm = chooseAlgorithm(request);
  const Implementation chosen = prepare(algorithm, request.layer.geometry);
  const Geometry& geometry = request.layer.geometry;
  const bool isPlanar = planesPay(request, algorithm), isPacked = isPlanar && geometry.groups == 1;
  return {algorithm.code(),
          chosen.packedBytes(request.layer.geometry, request.direction),
          isFusible(request, algorithm),
          isJoinable(request.layer, request.direction, algorithm),
          bytesPay(request, algorithm) ? quantized::FilterLayout(request.layer.geometry).bytes() : 0,
          isPlanar ? kLanes : 0,
          isPacked ? planar::FilterLayout(geometry.taps(), geometry.channels, geometry.filters).bytes() : 0};
}

/// filter [K, R, S, C / groups] → packed u8 [packedBytes], for one `algorithm` and `direction`.
void packFilter(const Call& call) {
  Packing packing = readPacking(call);
  const Implementation chosen = prepare(readAlgorithm(call), packing.geometry);
  chosen.checkPacked(packing.geometry, packing.direction, packing.packed.data, packing.packed.size);
  chosen.method.pack(*call.device, chosen.format, packing, reinterpret_cast<float*>(packing.packed.data));
}

/// x [N, H, W, C], packed, bias [K]?, residual?, gate?, counts i32 [G]?, needed [N, OH, OW]?, a GPU's alarm?,
/// scale [1]?, shift [1]?, and if it is `joinable` the maps [N, H, W, …] whose channels follow x's → y [N,
/// OH, OW, K]. Attributes: the geometry, `algorithm`, `activation`, `lateResidual` and `leaveUncounted`.
void convolution(const Call& call) { runPass(call, Direction::forward); }

/// dy [N, OH, OW, K], packed, bias [C]?, residual?, gate?, counts i32 [G]? → dx [N, H, W, C]. This is also
/// the transposed convolution.
void convolutionDataGradient(const Call& call) { runPass(call, Direction::dataGradient); }

/// x [N, H, W, C], dy [N, OH, OW, K] → dw [K, R, S, C / groups].
void convolutionFilterGradient(const Call& call) {
  FilterGradient gradient = readFilterGradient(call);
  const Implementation chosen = prepare(call, gradient);
  if (gradient.batch > 0 && gradient.output.pixels() > 0) {
    chosen.method.filterGradient(*call.device, chosen.format, gradient);
  } else {
    std::fill_n(gradient.dw, gradient.geometry.filters * gradient.geometry.filterSize(), 0.0f);
  }
}

}  // namespace det::kernels
