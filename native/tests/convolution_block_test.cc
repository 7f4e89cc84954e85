// A block must give the bits of its convolutions, run one by one.
#include "tests/convolution_case.h"

namespace det::test {
namespace {

DET_KERNEL_SUITE(ConvolutionBlock);

/// Three convolutions with biases and ReLUs, each fed by the one before, and a block's call for them.
struct Layers {
  std::vector<Tensor> maps, packed, biases;
  Settings settings;

  Layers(Pair size, int64_t narrow, int64_t wide, int64_t taps, int64_t stride, bool reduced = false) {
    std::vector<double> algorithms;
    const ConvolutionShape depthwise{
        2, size, wide, wide, {taps, taps}, {stride, stride}, {taps / 2, taps / 2}, {1, 1}, wide};
    const Pair smaller{depthwise.outputSize(0), depthwise.outputSize(1)};
    for (const ConvolutionShape& shape : {{2, size, narrow, wide}, depthwise, {2, smaller, wide, narrow}}) {
      ConvolutionCase test(shape);
      if (maps.empty()) maps.push_back(test.x);
      test.x = maps.back();
      const ConvolutionPlan plan = test.plan(kForward, reduced);
      algorithms.push_back(plan.algorithm);
      packed.push_back(test.pack(kForward, plan));
      biases.push_back(Tensor::random({shape.filters}, 4));
      maps.push_back(test.run(kForward, plan, {.bias = &biases.back(), .relu = true}));
    }
    settings = depthwise.settings();
    settings["algorithms"] = algorithms;
    settings["activations"] = {1, 1, 1};
    settings["lateResidual"] = {0};
  }

  /// Runs the layers from `first` to `last` as a block.
  Tensor run(int first, int last, int threads) const {
    std::vector<const Tensor*> inputs{&maps[first]};
    for (int layer = 0; layer < 3; ++layer) {
      const bool present = layer >= first && layer <= last;
      inputs.insert(inputs.end(), {present ? &packed[layer] : nullptr, present ? &biases[layer] : nullptr});
    }
    Tensor y(maps[last + 1].shape());
    KernelTest::run("convolutionBlock", inputs, {&y}, settings, threads);
    return y;
  }
};

TEST_P(ConvolutionBlock, EqualsItsLayers) {
  if (backend().isGpu) GTEST_SKIP() << "a GPU runs the layers separately";
  for (const Layers& layers : {Layers({17, 40}, 8, 96, 3, 1), Layers({14, 53}, 5, 35, 5, 2),
                               Layers({1, 3}, 20, 256, 4, 3), Layers({17, 41}, 18, 70, 3, 2, true)}) {
    for (const auto& [first, last] : {std::pair(0, 2), {0, 1}, {1, 2}}) {
      for (const int threads : {1, 5}) EXPECT_TRUE(layers.run(first, last, threads) == layers.maps[last + 1]);
    }
  }
}

TEST_P(ConvolutionBlock, RefusesOperandsThatDoNotFit) {
  if (backend().isGpu) GTEST_SKIP() << "a GPU runs the layers separately";
  const Layers valid({4, 6}, 5, 12, 3, 1);
  const std::pair<const char*, std::vector<double>> mistakes[] = {{"groups", {24}},
                                                                  {"kernel", {5, 5}},
                                                                  {"dilation", {2, 1}},
                                                                  {"activations", {1, 99, 1}},
                                                                  {"algorithms", {6, 2, 0}}};
  for (const auto& [name, values] : mistakes) {
    Layers layers = valid;
    layers.settings[name] = values;
    EXPECT_THROW(layers.run(0, 2, 1), std::exception) << name;
  }
  EXPECT_THROW(valid.run(0, 0, 1), std::exception);
  Layers narrow = valid;
  narrow.maps[1] = narrow.maps[0];
  EXPECT_THROW(narrow.run(1, 2, 1), std::exception);
}

}  // namespace
}  // namespace det::test
