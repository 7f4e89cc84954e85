// Compares every algorithm, in every direction, with plain double-precision loops.
#include <bit>
#include <cmath>
#include <random>

#include "tests/convolution_case.h"

namespace det::test {
namespace {

DET_KERNEL_SUITE(Convolution);

/// A direct bfloat16 convolution's error on normal data is 2.4e-3. Results of few values scatter around that.
double tolerance(bool reduced) { return reduced ? 4e-3 : 1e-5; }

/// Calls `body(direction, plan, reduced)` for every algorithm that the case's filter can get.
template <class Body>
void forEachAlgorithm(const ConvolutionCase& test, std::span<const Direction> directions, const Body& body) {
  for (const Direction direction : directions) {
    for (const bool reduced : {false, true}) {
      for (const ConvolutionPlan& plan : test.plans(direction, reduced)) {
        SCOPED_TRACE(::testing::Message()
                     << test.shape << ", direction " << direction << ", algorithm " << plan.algorithm);
        body(direction, plan, reduced);
      }
    }
  }
}

constexpr Direction kPasses[] = {kForward, kDataGradient};

void expectCorrect(const ConvolutionShape& shape) {
  const ConvolutionCase test(shape);
  for (const Direction& direction : kDirections) {
    const std::vector<double> expected = test.reference(direction);
    forEachAlgorithm(test, {&direction, 1}, [&](Direction, const ConvolutionPlan& plan, bool reduced) {
      EXPECT_LT(relativeError(test.run(direction, plan), expected), tolerance(reduced));
    });
  }
}

ConvolutionShape square(int64_t batch, Pair size, int64_t channels, int64_t filters, int64_t kernel,
                        int64_t stride = 1, int64_t groups = 1) {
  return {batch,  size,  channels, filters, {kernel, kernel}, {stride, stride}, {kernel / 2, kernel / 2},
          {1, 1}, groups};
}

/// Between them these reach every algorithm, with partial tiles, panels and chunks.
std::vector<ConvolutionShape> samples() {
  return {square(4, {9, 10}, 67, 70, 3),      square(4, {7, 6}, 300, 83, 1),
          square(4, {9, 8}, 70, 66, 3, 2),    square(4, {6, 13}, 21, 21, 3, 1, 21),
          square(4, {5, 5}, 12, 18, 3, 1, 3), square(4, {5, 31}, 3, 28, 3, 2),
          square(4, {1, 3}, 20, 44, 1),       square(4, {8, 37}, 16, 24, 3)};
}

TEST_P(Convolution, DetectorLayers) {
  expectCorrect(square(2, {33, 38}, 3, 64, 7, 2));
  expectCorrect(square(1, {10, 9}, 256, 256, 3));
  expectCorrect(square(2, {9, 12}, 64, 128, 3, 2));
  expectCorrect(square(2, {9, 12}, 64, 128, 1, 2));
  for (const int64_t filters : {3, 12, 27, 36, 819}) expectCorrect(square(1, {2, 3}, 256, filters, 3));
  expectCorrect({.batch = 40, .size = {3, 3}, .channels = 64, .filters = 70, .kernel = {3, 3}});
  expectCorrect(
      {.batch = 2, .size = {14, 14}, .channels = 32, .filters = 40, .kernel = {2, 2}, .stride = {2, 2}});
}

TEST_P(Convolution, LinearLayers) {
  expectCorrect(square(20, {1, 1}, 12544, 70, 1));
  expectCorrect(square(600, {1, 1}, 130, 4, 1));
  expectCorrect(square(150, {1, 1}, 70, 1100, 1));
  expectCorrect(square(1, {1, 1}, 1, 1, 1));
}

TEST_P(Convolution, ManyPixelsOrChannels) {
  expectCorrect(square(2, {47, 50}, 64, 64, 3));
  expectCorrect(square(1, {6, 5}, 530, 290, 3));
  expectCorrect(square(3, {60, 70}, 40, 40, 5, 1, 40));
}

/// Odd heights leave a band's lower half a line short.
TEST_P(Convolution, NarrowLayersOnTallMaps) {
  expectCorrect(square(3, {45, 31}, 24, 72, 1));
  expectCorrect(square(1, {51, 70}, 5, 9, 3, 2));
  expectCorrect(square(2, {27, 33}, 8, 16, 3));
}

TEST_P(Convolution, JoinedMapsGiveTheBitsOfTheirConcatenation) {
  for (const std::vector<int64_t>& widths : {std::vector<int64_t>{16, 21, 3}, {100, 200, 7, 230}}) {
    const int64_t channels = std::reduce(widths.begin(), widths.end()), pixels = 2 * 9 * 53;
    const ConvolutionCase test(square(2, {9, 53}, channels, 70, 1));
    const ConvolutionPlan plan = test.plan(kForward, true);
    if (!plan.joinable) GTEST_SKIP() << "this path stores every concatenation";
    std::vector<Tensor> maps;
    for (int64_t first = 0; const int64_t width : widths) {
      Tensor& map = maps.emplace_back(Shape{2, 9, 53, width});
      for (int64_t at = 0; at < pixels * width; ++at)
        map.values()[at] = test.x.values()[at / width * channels + first + at % width];
      first += width;
    }
    const Tensor packed = test.pack(kForward, plan);
    std::vector<const Tensor*> inputs{&maps[0], &packed};
    inputs.resize(10);
    for (const Tensor& map : std::span(maps).subspan(1)) inputs.push_back(&map);
    Tensor y(test.resultShape(kForward));
    run("convolution", inputs, {&y}, test.settings(kForward, plan));
    EXPECT_TRUE(y == test.run(kForward, plan));
  }
}

class Draws {
 public:
  int64_t between(int64_t low, int64_t high) { return low + int64_t(generator_() % (high - low + 1)); }
  Pair pair(int64_t low, int64_t high) { return {between(low, high), between(low, high)}; }

  ConvolutionShape shape(int64_t groups, int64_t groupChannels, int64_t groupFilters) {
    return {between(1, 3),
            pair(1, 22),
            groups * groupChannels,
            groups * groupFilters,
            pair(1, 5),
            pair(1, 4),
            pair(0, 4),
            pair(1, 3),
            groups,
            pair(-1, 2)};
  }

 private:
  std::mt19937 generator_{7};
};

TEST_P(Convolution, RandomGeometries) {
  Draws draws;
  for (int trial = 0; trial < 120; ++trial) {
    const int64_t groups = trial % 2 ? 1 : draws.between(2, 4), widest = trial % 5 ? 20 : 90;
    const auto [channels, filters] = draws.pair(1, widest);
    expectCorrect(draws.shape(groups, channels, filters));
  }
}

TEST_P(Convolution, RandomDepthwiseGeometries) {
  Draws draws;
  for (int trial = 0; trial < 100; ++trial) expectCorrect(draws.shape(draws.between(2, 50), 1, 1));
}

TEST_P(Convolution, MobileLayers) {
  for (const int64_t stride : {1, 2}) {
    for (const int64_t kernel : {3, 5}) expectCorrect(square(2, {7, 47}, 35, 35, kernel, stride, 35));
    expectCorrect(square(1, {3, 700}, 16, 16, 3, stride, 16));
    expectCorrect(square(2, {9, 131}, 3, 24, 3, stride));
  }
  for (const int64_t filters : {4, 8, 24, 75}) expectCorrect(square(2, {11, 13}, 12, filters, 1));
}

TEST_P(Convolution, RandomWinogradGeometries) {
  Draws draws;
  for (int trial = 0; trial < 24; ++trial) {
    const int64_t channels = draws.between(trial % 2 ? 16 : 64, 100), filters = draws.between(16, 100);
    ConvolutionShape shape = draws.shape(1, channels, filters);
    shape.kernel = {3, 3};
    shape.stride = trial % 3 == 0 ? Pair{2, 2} : Pair{1, 1};
    if (trial % 3 != 1) shape.dilation = {1, 1};
    expectCorrect(shape);
  }
}

TEST_P(Convolution, SingleWindowsWithPaddingAndDilation) {
  expectCorrect({5, {4, 6}, 20, 24, {3, 4}, {7, 9}, {1, 2}, {2, 2}, 2});
}

TEST_P(Convolution, EmptyOperands) {
  for (ConvolutionShape shape : samples()) {
    ConvolutionShape flat = shape;
    shape.batch = 0;
    expectCorrect(shape);
    flat.size[1] = 0;
    expectCorrect(flat);
    flat.extra = {0, 2};
    expectCorrect(flat);
  }
}

TEST_P(Convolution, Epilogues) {
  for (const ConvolutionShape& shape : samples()) {
    const ConvolutionCase test(shape);
    forEachAlgorithm(test, kPasses, [&](Direction direction, const ConvolutionPlan& plan, bool) {
      const Tensor sums = test.run(direction, plan);
      const int64_t channels = sums.shape()[3];
      const Tensor bias = Tensor::random({channels}, 4), residual = Tensor::random(sums.shape(), 5),
                   gate = Tensor::random(sums.shape(), 6);
      for (const int parts : {1, 2, 4, 8, 9, 15, 31}) {
        const RunOptions options{parts & 1 ? &bias : nullptr,
                                 parts & 2 ? &residual : nullptr,
                                 parts & 4 ? &gate : nullptr,
                                 nullptr,
                                 (parts & 8) != 0,
                                 (parts & 16) != 0};
        std::vector<double> expected(sums.values().begin(), sums.values().end());
        for (size_t at = 0; at < expected.size(); ++at) {
          if (options.bias) expected[at] += bias.values()[at % channels];
          if (options.residual && !options.lateResidual) expected[at] += residual.values()[at];
          if (options.relu) expected[at] = std::max(expected[at], 0.0);
          if (options.lateResidual) expected[at] += residual.values()[at];
          if (options.gate && gate.values()[at] <= 0) expected[at] = 0;
        }
        EXPECT_LT(relativeError(test.run(direction, plan, options), expected), 1e-6) << "parts " << parts;
      }
    });
  }
}

TEST_P(Convolution, CountsZeroTheOtherImages) {
  const std::pair<std::vector<int32_t>, std::vector<bool>> cases[] = {{{1, 9}, {true, false, true, true}},
                                                                      {{-3, 1}, {false, false, true, false}},
                                                                      {{0}, {false, false, false, false}}};
  for (const ConvolutionShape& shape : samples()) {
    const ConvolutionCase test(shape);
    forEachAlgorithm(test, kPasses, [&](Direction direction, const ConvolutionPlan& plan, bool) {
      const Tensor bias = Tensor::random({test.resultShape(direction)[3]}, 4);
      const Tensor all = test.run(direction, plan, {.bias = &bias});
      for (const auto& [values, kept] : cases) {
        const Tensor counts = Tensor::of<int32_t>({int64_t(values.size())}, values);
        Tensor expected = all;
        for (int64_t at = 0; at < all.size(); ++at) {
          if (!kept[at * shape.batch / all.size()]) expected.values()[at] = 0;
        }
        EXPECT_TRUE(test.run(direction, plan, {.bias = &bias, .counts = &counts}) == expected);
      }
    });
  }
}

TEST_P(Convolution, NeededPixelsKeepEveryBit) {
  for (const ConvolutionShape& shape : {square(2, {21, 18}, 67, 70, 3), square(2, {21, 18}, 67, 70, 3, 2)}) {
    const ConvolutionCase test(shape);
    const Tensor bias = Tensor::random({shape.filters}, 4);
    Tensor needed({2, shape.outputSize(0), shape.outputSize(1)});
    for (int64_t at = 0; at < needed.size(); ++at) needed.values()[at] = at % 67 == 5;
    forEachAlgorithm(test, std::array{kForward}, [&](Direction direction, const ConvolutionPlan& plan, bool) {
      const Tensor all = test.run(direction, plan, {.bias = &bias});
      const Tensor some = test.run(direction, plan, {.bias = &bias, .needed = &needed});
      for (int64_t at = 0; at < all.size(); ++at) {
        if (needed.values()[at / shape.filters] == 0 && some.values()[at] == 0) continue;
        ASSERT_EQ(some.values()[at], all.values()[at]) << at;
      }
    });
  }
}

TEST_P(Convolution, GradientsThatAreMostlyZero) {
  for (const int64_t period : {97, 100000}) {
    ConvolutionCase test(square(2, {21, 18}, 67, 70, 3));
    for (int64_t at = 0; at < test.dy.size(); ++at) {
      if (at % (70 * period) != 70 * period - 1) test.dy.values()[at] = 0;
    }
    for (const Direction& direction : {kDataGradient, kFilterGradient}) {
      const std::vector<double> expected = test.reference(direction);
      forEachAlgorithm(test, {&direction, 1}, [&](Direction, const ConvolutionPlan& plan, bool reduced) {
        EXPECT_LT(relativeError(test.run(direction, plan), expected), tolerance(reduced));
      });
    }
  }
}

TEST_P(Convolution, ThreadsChangeNoBit) {
  std::vector<ConvolutionShape> shapes = samples();
  shapes.push_back(square(2, {46, 47}, 64, 64, 3));
  shapes.push_back(square(2, {46, 47}, 32, 32, 3, 1, 32));
  for (const ConvolutionShape& shape : shapes) {
    const ConvolutionCase test(shape);
    forEachAlgorithm(test, kDirections, [&](Direction direction, const ConvolutionPlan& plan, bool) {
      const Tensor alone = test.run(direction, plan, {.threads = 1});
      for (const int threads : {2, 7}) EXPECT_TRUE(test.run(direction, plan, {.threads = threads}) == alone);
    });
  }
}

TEST_P(Convolution, BatchingChangesNoBit) {
  for (ConvolutionShape shape : samples()) {
    const ConvolutionCase batch(shape);
    shape.batch = 1;
    ConvolutionCase last(shape);
    std::ranges::copy(batch.x.values().last(last.x.size()), last.x.values().begin());
    forEachAlgorithm(batch, std::array{kForward},
                     [&](Direction direction, const ConvolutionPlan& plan, bool) {
                       const Tensor together = batch.run(direction, plan), alone = last.run(direction, plan);
                       EXPECT_TRUE(std::ranges::equal(together.values().last(alone.size()), alone.values()));
                     });
  }
}

TEST_P(Convolution, NonFiniteValuesReachTheResult) {
  const auto finite = [](float value) { return std::isfinite(value); };
  // Rounding the second to 16 bits would carry out of its exponent.
  for (const float poison : {float(NAN), std::bit_cast<float>(0x7fffffff), float(INFINITY)}) {
    for (const ConvolutionShape& shape : samples()) {
      ConvolutionCase test(shape);
      forEachAlgorithm(test, kDirections, [&](Direction direction, const ConvolutionPlan& plan, bool) {
        for (Tensor* operand : {direction == kDataGradient ? &test.dy : &test.x,
                                direction == kFilterGradient ? &test.dy : &test.filter}) {
          const float saved = std::exchange(operand->values()[operand->size() / 2 + 1], poison);
          const Tensor result = test.run(direction, plan, {.relu = std::isnan(poison)});
          EXPECT_FALSE(std::ranges::all_of(result.values(), finite)) << poison;
          operand->values()[operand->size() / 2 + 1] = saved;
        }
      });
    }
  }
}

/// A patch that is parallel to a filter gives the largest sum that their norms allow.
TEST_P(Convolution, EqualValuesOverflowNoSum) {
  for (const ConvolutionShape& shape : samples()) {
    ConvolutionCase test(shape);
    for (Tensor* tensor : {&test.x, &test.filter, &test.dy}) std::ranges::fill(tensor->values(), 0.75f);
    forEachAlgorithm(test, kDirections, [&](Direction direction, const ConvolutionPlan& plan, bool reduced) {
      EXPECT_LT(relativeError(test.run(direction, plan), test.reference(direction)), tolerance(reduced));
    });
  }
}

/// A transformer's tokens, and the gradients of a class head, differ by orders of magnitude.
TEST_P(Convolution, ALargePixelCostsTheOthersOfAPointwiseLayerNoAccuracy) {
  ConvolutionCase test(square(1, {8, 53}, 72, 80, 1));
  const auto isLarge = [](int64_t at, int64_t channels) { return at / channels % 53 == 20; };
  for (Tensor* map : {&test.x, &test.dy}) {
    for (int64_t at = 0; at < map->size(); ++at) map->values()[at] *= isLarge(at, map->shape()[3]) ? 1e4f : 1;
  }
  forEachAlgorithm(test, kPasses, [&](Direction direction, const ConvolutionPlan& plan, bool reduced) {
    Tensor actual = test.run(direction, plan);
    std::vector<double> expected = test.reference(direction);
    for (int64_t at = 0; at < actual.size(); ++at) {
      if (isLarge(at, actual.shape()[3])) expected[at] = actual.values()[at] = 0;
    }
    EXPECT_LT(relativeError(actual, expected), tolerance(reduced));
  });
}

/// Rounds to the nearest bfloat16.
void roundValues(Tensor& tensor) {
  for (float& value : tensor.values())
    value = std::bit_cast<float>((std::bit_cast<uint32_t>(value) + 0x8000) & 0xffff0000);
}

TEST_P(Convolution, ReducedPrecisionIsAsGoodAsBfloat16) {
  for (const ConvolutionShape& shape : {square(2, {16, 16}, 256, 64, 3), square(2, {16, 16}, 512, 128, 1),
                                        square(2, {8, 40}, 16, 16, 3), square(2, {8, 40}, 96, 32, 1)}) {
    for (const float scale : {1.0f, 1e-12f, 1e12f}) {
      // Activations are rectified, and gradients vary widely from pixel to pixel.
      ConvolutionCase test(shape);
      for (float& value : test.x.values()) value = std::max(value, 0.0f) * scale;
      for (int64_t at = 0; at < test.dy.size(); ++at)
        test.dy.values()[at] *= scale / (1 + at / shape.filters % 7 * 9);
      ConvolutionCase rounded = test;
      for (Tensor* tensor : {&rounded.x, &rounded.filter, &rounded.dy}) roundValues(*tensor);
      for (const Direction direction : kDirections) {
        const std::vector<double> expected = test.reference(direction);
        const double limit = relativeError(rounded.run(direction, rounded.plan(direction, false)), expected);
        for (const ConvolutionPlan& plan : test.plans(direction, true)) {
          EXPECT_LT(relativeError(test.run(direction, plan), expected), 1.05 * limit)
              << shape << ", direction " << direction << ", algorithm " << plan.algorithm << ", scale "
              << scale;
        }
      }
    }
  }
}

}  // namespace
}  // namespace det::test
