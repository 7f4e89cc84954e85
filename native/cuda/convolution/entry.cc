// The convolution kernels, which cpu/convolution/entry.cc documents: each checks its operands and hands them
// to the algorithm's method.
#include "cuda/convolution/methods.h"
#include "cuda/reduce.h"
#include "kernels/kernels.h"

namespace det::convolution {
namespace {

bool isDepthwise(const Geometry& geometry) {
  return geometry.groups > 1 && geometry.groupChannels() == 1 && geometry.groupFilters() == 1;
}

/// With the attribute `float16`, reduced products are in float16 and not in bfloat16.
Algorithm chooseAlgorithm(const PlanRequest& request, const Attributes& attributes) {
  if (isDepthwise(request.layer.geometry)) return Algorithm::depthwise;
  if (!request.reduced) return Algorithm::f32;
  return attributes.integer("float16", 0, 1, 0) ? Algorithm::f16 : Algorithm::bf16;
}

Algorithm readAlgorithm(const Call& call, const Geometry& geometry) {
  const auto algorithm = Algorithm(call.attributes.integer("algorithm", 0, int(Algorithm::depthwise)));
  require(algorithm != Algorithm::depthwise || isDepthwise(geometry),
          "the algorithm does not support this geometry");
  return algorithm;
}

int64_t packedBytes(Algorithm algorithm, const Geometry& geometry, Direction direction) {
  if (direction == Direction::filterGradient) return 0;
  if (algorithm == Algorithm::depthwise) return geometry.taps() * geometry.channels * sizeof(float);
  return PackedShape(algorithm, geometry, direction).totalChunks * sizeof(Chunk);
}

template <class Operands>
Algorithm readPackedAlgorithm(const Call& call, const Operands& operands) {
  const Algorithm algorithm = readAlgorithm(call, operands.geometry);
  require(operands.packed.size == packedBytes(algorithm, operands.geometry, operands.direction),
          "the packed filter's size is not the one that was planned");
  return algorithm;
}

void runPass(const Call& call, Direction direction) {
  const Pass pass = readPass(call, direction);
  const Algorithm algorithm = readPackedAlgorithm(call, pass);
  if (pass.batch == 0 || pass.targetMap().pixels() == 0) return;
  if (algorithm == Algorithm::depthwise) return convolveDepthwise(call, pass);
  convolveByProduct(call, algorithm, pass);
}

}  // namespace
}  // namespace det::convolution

namespace det::kernels {

using namespace det::convolution;

ConvolutionPlan planConvolution(const Attributes& attributes) {
  const PlanRequest request = readPlanRequest(attributes);
  const Algorithm algorithm = chooseAlgorithm(request, attributes);
  return {int(algorithm), packedBytes(algorithm, request.layer.geometry, request.direction)};
}

void packFilter(const Call& call) {
  const Packing packing = readPacking(call);
  const Algorithm algorithm = readPackedAlgorithm(call, packing);
  if (algorithm == Algorithm::depthwise) return packDepthwise(call, packing);
  packForProduct(call, algorithm, packing);
}

void convolution(const Call& call) { runPass(call, Direction::forward); }

void convolutionDataGradient(const Call& call) { runPass(call, Direction::dataGradient); }

void convolutionFilterGradient(const Call& call) {
  const FilterGradient gradient = readFilterGradient(call);
  const Geometry& geometry = gradient.geometry;
  const Algorithm algorithm = readAlgorithm(call, geometry);
  if (gradient.batch == 0 || gradient.output.pixels() == 0) {
    return gpu::sumRows(call, nullptr, 0, geometry.filters * geometry.filterSize(), gradient.dw);
  }
  if (algorithm == Algorithm::depthwise) return filterGradientDepthwise(call, gradient);
  filterGradientByProduct(call, algorithm, gradient);
}

}  // namespace det::kernels
