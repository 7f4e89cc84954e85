// Wrong operands and attributes must throw before any memory is touched.
#include <cmath>

#include "tests/convolution_case.h"

namespace det::test {
namespace {

DET_KERNEL_SUITE(ConvolutionOperands);

const ConvolutionShape kShape{4, {6, 6}, 8, 12, {3, 3}, {2, 2}, {1, 1}};

/// A valid call of each kernel, for tests to spoil.
struct Calls {
  ConvolutionCase test{kShape};
  ConvolutionPlan plan = test.plan(kForward, false);
  Settings settings = test.settings(kForward, plan);
  Tensor packed = test.pack(kForward, plan);
  Tensor y{test.dy.shape()}, dw{test.filter.shape()};

  void pack() { KernelTest::run("packFilter", {&test.filter}, {&packed}, settings); }
  void convolve(std::vector<const Tensor*> optional = {}) {
    optional.insert(optional.begin(), {&test.x, &packed});
    KernelTest::run("convolution", optional, {&y}, settings);
  }
  void differentiate() { KernelTest::run("convolutionFilterGradient", {&test.x, &test.dy}, {&dw}, settings); }
};

TEST_P(ConvolutionOperands, ValidCallsRun) {
  Calls calls;
  EXPECT_NO_THROW(calls.pack(); calls.convolve(); calls.differentiate());
  EXPECT_EQ(calls.test.plan(kFilterGradient, true).packedBytes, 0);
}

TEST_P(ConvolutionOperands, BadGeometry) {
  const std::pair<const char*, std::vector<double>> mistakes[] = {
      {"stride", {0, 1}},   {"stride", {2}},       {"stride", {1.5, 1}},    {"stride", {1e9, 1}},
      {"padding", {-1, 0}}, {"padding", {0, NAN}}, {"dilation", {1, 1e18}}, {"dilation", {0, 1}},
      {"groups", {0}},      {"groups", {5}}};
  for (const auto& [name, values] : mistakes) {
    SCOPED_TRACE(name);
    Calls calls;
    calls.settings[name] = values;
    calls.settings["reduced"] = {0};
    EXPECT_THROW(backend().planConvolution(attributesOf(calls.settings)), std::exception);
    EXPECT_THROW(calls.pack(), std::exception);
    EXPECT_THROW(calls.convolve(), std::exception);
    EXPECT_THROW(calls.differentiate(), std::exception);
  }
}

TEST_P(ConvolutionOperands, BadSettings) {
  const std::pair<const char*, std::vector<double>> mistakes[] = {{"algorithm", {-1}},
                                                                  {"algorithm", {99}},
                                                                  {"activation", {99}},
                                                                  {"kernel", {5, 5}},
                                                                  {"kernel", {1e8, 1e8}}};
  for (const auto& [name, values] : mistakes) {
    Calls calls;
    calls.settings[name] = values;
    EXPECT_THROW(calls.convolve(), std::exception) << name;
  }
  Calls calls;
  calls.settings["direction"] = {kFilterGradient};
  EXPECT_THROW(calls.pack(), std::exception);
}

TEST_P(ConvolutionOperands, AlgorithmsOfOtherGeometries) {
  const std::pair<ConvolutionShape, Direction> others[] = {
      {{.size = {64, 64}, .channels = 64, .filters = 64, .kernel = {3, 3}}, kForward},
      {{.size = {8, 8}, .channels = 8, .filters = 8, .kernel = {3, 3}, .groups = 8}, kForward},
      {{.size = {3, 3}, .channels = 8, .filters = 8, .kernel = {3, 3}}, kDataGradient}};
  for (const auto& [shape, direction] : others) {
    // A GPU has one algorithm for every geometry but the depthwise.
    if (backend().isGpu && shape.groups == 1) continue;
    Calls calls;
    calls.settings["algorithm"] = {double(ConvolutionCase(shape).plan(direction, false).algorithm)};
    EXPECT_THROW(calls.convolve(), std::exception) << shape;
    EXPECT_THROW(calls.differentiate(), std::exception) << shape;
  }
}

TEST_P(ConvolutionOperands, WrongPackedSize) {
  for (const int64_t difference : {-4, 4}) {
    Calls calls;
    calls.packed = Tensor({calls.plan.packedBytes + difference}, DType::u8);
    EXPECT_THROW(calls.pack(), std::exception);
    EXPECT_THROW(calls.convolve(), std::exception);
  }
}

TEST_P(ConvolutionOperands, WrongOptionalOperands) {
  Calls calls;
  const Tensor bias({11}), map({4, 3, 2, 12}), uneven({3}, DType::i32), none({0}, DType::i32), floats({2});
  EXPECT_THROW(calls.convolve({&bias}), std::exception);
  EXPECT_THROW(calls.convolve({nullptr, &map}), std::exception);
  EXPECT_THROW(calls.convolve({nullptr, nullptr, &map}), std::exception);
  for (const Tensor* counts : {&uneven, &none, &floats}) {
    EXPECT_THROW(calls.convolve({nullptr, nullptr, nullptr, counts}), std::exception);
  }
}

TEST_P(ConvolutionOperands, WrongShapes) {
  for (const Shape& shape : {Shape{3, 6, 6, 8}, Shape{4, 6, 6, 16}, Shape{4, 36, 8}, Shape{4, 6, 6, 0}}) {
    Calls calls;
    calls.test.x = Tensor(shape);
    EXPECT_THROW(calls.convolve(), std::exception);
    EXPECT_THROW(calls.differentiate(), std::exception);
  }
  Calls calls;
  EXPECT_THROW(run("convolution", {&calls.test.x}, {&calls.y}, calls.settings), std::exception);
}

TEST_P(ConvolutionOperands, ExtremePaddingAndDilationStayInBounds) {
  const int64_t far = 1 << 27;
  for (const int64_t groups : {1, 8}) {
    const ConvolutionCase test({2, {5, 5}, 8, 8, {3, 3}, {1, 1}, {far, far}, {far, far}, groups});
    for (const Direction direction : kDirections) {
      EXPECT_LT(relativeError(test.run(direction, test.plan(direction, false)), test.reference(direction)),
                1e-6);
    }
  }
}

}  // namespace
}  // namespace det::test
