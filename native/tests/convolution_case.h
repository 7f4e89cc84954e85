// One convolution to test, with its kernels and its double-precision reference.
#pragma once

#include <array>
#include <ostream>

#include "tests/harness.h"

namespace det::test {

enum Direction { kForward, kDataGradient, kFilterGradient };
constexpr Direction kDirections[] = {kForward, kDataGradient, kFilterGradient};

using Pair = std::array<int64_t, 2>;

struct ConvolutionShape {
  int64_t batch = 1;
  Pair size = {1, 1};
  int64_t channels = 1, filters = 1;
  Pair kernel = {1, 1}, stride = {1, 1}, padding = {0, 0}, dilation = {1, 1};
  int64_t groups = 1;
  /// Added to the output size that equal padding on both sides gives.
  Pair extra = {0, 0};

  int64_t outputSize(int axis) const;
  /// The geometry, and the input and output shapes.
  Settings settings() const;
};

std::ostream& operator<<(std::ostream& stream, const ConvolutionShape& shape);

struct RunOptions {
  const Tensor *bias = nullptr, *residual = nullptr, *gate = nullptr, *counts = nullptr;
  bool relu = false;
  bool lateResidual = false;
  const Tensor* needed = nullptr;
  int threads = KernelTest::kThreads;
  /// For a GPU: the attributes `tile` and `splits`, and the result's type.
  Settings schedule = {};
  DType result = DType::f32;
};

struct ConvolutionCase {
  ConvolutionShape shape;
  Tensor x, filter, dy;

  explicit ConvolutionCase(const ConvolutionShape& shape);

  ConvolutionPlan plan(Direction direction, bool reduced) const;
  /// The plan for this shape, and the different ones for the same filter on tiny and on large maps. A packing
  /// serves any map, so this reaches every algorithm with maps that are quick to check.
  std::vector<ConvolutionPlan> plans(Direction direction, bool reduced) const;
  const Shape& resultShape(Direction direction) const;
  Settings settings(Direction direction, const ConvolutionPlan& plan) const;
  Tensor pack(Direction direction, const ConvolutionPlan& plan, int threads = KernelTest::kThreads) const;
  Tensor run(Direction direction, const ConvolutionPlan& plan, const RunOptions& options = {}) const;
  std::vector<double> reference(Direction direction) const;
};

}  // namespace det::test
