// What only the CUDA back end needs: shapes that reach each of its tiles, precisions and rounds.
#include <bitset>
#include <cmath>
#include <random>
#include <set>

// The divisor is scalar code.
#define DET_LANES 1

#include "cpu/paths.h"
#include "cuda/dependencies.h"
#include "cuda/divisor.h"
#include "kernels/kernels.h"
#include "tests/convolution_case.h"

namespace det::test {
namespace {

std::vector<const Backend*> gpusUnderTest() {
  std::vector<const Backend*> backends = backendsUnderTest();
  std::erase_if(backends, [](const Backend* backend) { return !backend->isGpu; });
  return backends;
}

class Cuda : public KernelTest {};
INSTANTIATE_TEST_SUITE_P(, Cuda, ::testing::ValuesIn(gpusUnderTest()), [](const auto&) { return "cuda"; });
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(Cuda);

TEST_P(Cuda, HasEveryKernelOfTheCpu) {
#define DET_NAME(name) #name,
  const std::set<std::string> neverOnGpu{DET_CPU_KERNELS(DET_NAME)};
#undef DET_NAME
  for (const NamedKernel& kernel : cpuPath("").kernels) {
    if (neverOnGpu.contains(kernel.name)) continue;
    // A body that is really there refuses a call without operands, under its own name.
    try {
      run(kernel.name, {}, {});
      ADD_FAILURE() << kernel.name << " ran without operands";
    } catch (const std::invalid_argument& error) {
      EXPECT_TRUE(std::string(error.what()).starts_with(kernel.name + std::string(": "))) << error.what();
    }
  }
}

/// The plug-in's codes for its products, and the error of each on normal data.
enum Product { kF32, kF16, kBf16 };
constexpr double kTolerances[] = {1e-5, 4e-4, 4e-3};
/// The most tiles that a card has for one product.
constexpr int kTiles = 4;

ConvolutionPlan planOf(const ConvolutionCase& test, Direction direction, Product product) {
  Settings settings = test.shape.settings();
  settings.insert({{"direction", {double(direction)}},
                   {"reduced", {double(product != kF32)}},
                   {"float16", {double(product == kF16)}}});
  return KernelTest::backend().planConvolution(attributesOf(settings));
}

/// Calls `check(direction, plan, product, expected)` for each direction and each product that it has.
template <class Check>
void forEachProduct(const ConvolutionCase& test, const Check& check) {
  for (const Direction direction : kDirections) {
    const std::vector<double> expected = test.reference(direction);
    for (const Product product : {kF32, kF16, kBf16}) {
      if (product == kF16 && direction == kFilterGradient) continue;
      SCOPED_TRACE(::testing::Message()
                   << test.shape << ", direction " << direction << ", product " << product);
      check(direction, planOf(test, direction, product), product, expected);
    }
  }
}

void expectEveryTile(const ConvolutionShape& shape, double splits) {
  const ConvolutionCase test(shape);
  forEachProduct(
      test, [&](Direction direction, const ConvolutionPlan& plan, Product product, const auto& expected) {
        ASSERT_EQ(plan.algorithm, product);
        const auto runTile = [&](double tile) {
          return test.run(direction, plan, {.schedule = {{"tile", {tile}}, {"splits", {splits}}}});
        };
        const Tensor first = runTile(0);
        EXPECT_LT(relativeError(first, expected), kTolerances[product]);
        for (int tile = 1; tile < kTiles; ++tile) EXPECT_TRUE(runTile(tile) == first) << "tile " << tile;
      });
}

TEST_P(Cuda, TilesOfFewChannels) { expectEveryTile({2, {7, 11}, 61, 59, {3, 3}, {1, 1}, {1, 1}}, 1); }
TEST_P(Cuda, TilesOfManyChannels) { expectEveryTile({3, {9, 11}, 264, 268, {1, 1}}, 1); }

TEST_P(Cuda, TilesWithSplits) {
  expectEveryTile({2, {9, 11}, 40, 36, {3, 3}, {1, 1}, {1, 1}}, 2);
  expectEveryTile({2, {9, 11}, 21, 13, {3, 3}, {2, 1}, {1, 1}}, 5);
}

TEST_P(Cuda, TilesWithStridesDilationsAndGroups) {
  expectEveryTile({2, {13, 10}, 2 * 27, 2 * 35, {5, 4}, {2, 3}, {2, 3}, {2, 1}, 2, {1, 0}}, 1);
  expectEveryTile({1, {17, 19}, 23, 21, {5, 5}, {4, 2}, {4, 4}, {2, 3}}, 3);
}

// Too slow for the emulation.
TEST_P(Cuda, ManyBlocksOnEveryMultiprocessor) {
  expectEveryTile({2, {150, 131}, 64, 72, {3, 2}}, 1);
  expectEveryTile({1, {60, 61}, 256, 264, {2, 1}}, 8);
}

/// Operands in 16 bits give the bits that their values give as floats, and the result is then rounded.
TEST_P(Cuda, ConvolutionsTakeAnyStorage) {
  for (const ConvolutionShape& shape : {ConvolutionShape{2, {5, 7}, 24, 16, {3, 3}, {1, 1}, {1, 1}},
                                        {2, {5, 7}, 13, 11, {3, 3}, {2, 2}, {1, 1}},
                                        {2, {5, 7}, 16, 16, {3, 3}, {2, 1}, {1, 1}, {1, 1}, 16},
                                        {2, {5, 7}, 7, 7, {3, 3}, {1, 1}, {1, 1}, {1, 1}, 7}}) {
    for (const DType stored : {DType::f16, DType::bf16}) {
      ConvolutionCase wide(shape), narrow(shape);
      narrow.x = wide.x.as(stored), narrow.dy = wide.dy.as(stored);
      wide.x = narrow.x.as(DType::f32), wide.dy = narrow.dy.as(DType::f32);
      forEachProduct(wide, [&](Direction direction, const ConvolutionPlan& plan, Product, const auto&) {
        const Tensor residual = Tensor::random(wide.resultShape(direction), 4).as(stored);
        const Tensor gate = Tensor::random(residual.shape(), 5).as(stored);
        const Tensor wideResidual = residual.as(DType::f32), wideGate = gate.as(DType::f32);
        const DType result = direction == kFilterGradient ? DType::f32 : stored;
        for (const double splits : {1, 2}) {
          const Settings schedule{{"splits", {splits}}};
          EXPECT_TRUE(
              narrow.run(direction, plan,
                         {.residual = &residual, .gate = &gate, .schedule = schedule, .result = result}) ==
              wide.run(direction, plan, {.residual = &wideResidual, .gate = &wideGate, .schedule = schedule})
                  .as(result));
        }
      });
    }
  }
}

TEST_P(Cuda, SplitsKeepTheEpilogueAndTheSkips) {
  const ConvolutionCase test({4, {5, 7}, 40, 24, {3, 3}, {1, 1}, {1, 1}});
  const ConvolutionPlan plan = planOf(test, kForward, kF32);
  const Tensor bias = Tensor::random({24}, 4), counts = Tensor::of<int32_t>({2}, {1, 2});
  const auto runSplits = [&](double splits) {
    return test.run(kForward, plan,
                    {.bias = &bias, .counts = &counts, .relu = true, .schedule = {{"splits", {splits}}}});
  };
  const Tensor whole = runSplits(1);
  EXPECT_LT(relativeError(runSplits(3), std::vector<double>(whole.values().begin(), whole.values().end())),
            1e-6);
}

TEST_P(Cuda, ReductionsTakeAnyStorage) {
  for (const Shape& shape :
       {Shape{3, 5, 7}, {2, 700, 24}, {1, 2500, 36}, {37, 256, 1}, {1, 70001, 1}, {2, 40000, 1}}) {
    for (const DType stored : {DType::f16, DType::bf16}) {
      const Tensor x = Tensor::random(shape, 1).as(stored), factor = Tensor::random(shape, 2).as(stored);
      const Tensor wide = x.as(DType::f32), wideFactor = factor.as(DType::f32);
      for (const Tensor* other : {&x, &factor}) {
        std::vector<double> expected(shape[0] * shape[2]);
        for (int64_t at = 0; at < x.size(); ++at) {
          expected[at / shape[2] / shape[1] * shape[2] + at % shape[2]] +=
              double(wide.values()[at]) * (other == &x ? wide : wideFactor).values()[at];
        }
        Tensor y({shape[0], shape[2]});
        run("reduce", {&x, other}, {&y}, {{"maximum", {0}}});
        EXPECT_LT(relativeError(y, expected), 1e-5) << ::testing::PrintToString(shape);
      }
    }
  }
}

TEST_P(Cuda, TopKInManyRounds) {
  const int64_t count = 150'001, k = 2100;
  Tensor scores = Tensor::random({2, count}, 1), picks({2, k}, DType::i32);
  for (float& score : scores.values().first(count)) score = std::round(score);
  const Tensor threshold = Tensor::of<float>({1}, {-INFINITY});
  run("topK", {&scores, &threshold}, {&picks});
  for (int64_t row = 0; row < 2; ++row) {
    std::vector<int32_t> order(count);
    for (int32_t index = 0; index < count; ++index) order[index] = index;
    const float* own = scores.values().data() + row * count;
    std::ranges::stable_sort(order, [&](int32_t a, int32_t b) { return own[a] > own[b]; });
    EXPECT_TRUE(std::ranges::equal(picks.values<int32_t>().subspan(row * k, k), std::span(order).first(k)));
  }
}

TEST(CudaDependencies, OrderExactlyTheCallsThatShareMemory) {
  constexpr int kCalls = 90;
  static char memory[200];
  std::mt19937 generator(1);
  for (int trial = 0; trial < 50; ++trial) {
    gpu::Dependencies dependencies;
    std::vector<std::vector<gpu::Access>> calls(kCalls);
    // For each call, those that it follows directly or by way of others.
    std::vector<std::bitset<kCalls>> found(kCalls), needed(kCalls);
    for (int call = 0; call < kCalls; ++call) {
      for (int at = 0; at < 3; ++at)
        calls[call].push_back({memory + generator() % 180, generator() % 12, generator() % 3 == 0});
      for (const int earlier : dependencies.add(calls[call])) {
        ASSERT_FALSE(found[call][earlier]);
        (found[call] |= found[earlier]).set(earlier);
      }
      for (int earlier = 0; earlier < call; ++earlier) {
        for (const gpu::Access& a : calls[call]) {
          for (const gpu::Access& b : calls[earlier]) {
            const auto [own, other] = std::pair(uintptr_t(a.start), uintptr_t(b.start));
            const bool overlap = std::max(own, other) < std::min(own + a.bytes, other + b.bytes);
            if (overlap && (a.writes || b.writes)) (needed[call] |= needed[earlier]).set(earlier);
          }
        }
      }
      ASSERT_EQ(found[call], needed[call]);
    }
  }
}

TEST(CudaDivisor, DividesExactly) {
  std::mt19937 generator(1);
  for (int trial = 0; trial < 100'000; ++trial) {
    const int value = std::max(1, int(generator() >> (1 + trial % 31)));
    const int multiple = int(generator() >> 1) / value * value;
    for (const int dividend : {0, INT32_MAX, multiple, std::max(multiple - 1, 0)}) {
      const auto [quotient, remainder] = gpu::Divisor(value).divide(dividend);
      ASSERT_TRUE(quotient == dividend / value && remainder == dividend % value)
          << dividend << " / " << value;
    }
  }
}

}  // namespace
}  // namespace det::test
