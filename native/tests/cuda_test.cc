// What only the CUDA back end needs: shapes that reach each of its tiles, precisions and rounds.
#include <cmath>
#include <random>
#include <set>

// The divisor is scalar code.
#define DET_LANES 1

#include "cpu/paths.h"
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
enum Product { kF32, kTf32, kBf16 };
constexpr double kTolerances[] = {1e-5, 4e-4, 4e-3};

void expectProduct(const ConvolutionShape& shape, Product reducedTo) {
  const ConvolutionCase test(shape);
  for (const Direction direction : kDirections) {
    const std::vector<double> expected = test.reference(direction);
    for (const Product product : {kF32, reducedTo}) {
      SCOPED_TRACE(::testing::Message() << shape << ", direction " << direction << ", product " << product);
      const ConvolutionPlan plan = test.plan(direction, product != kF32);
      ASSERT_EQ(plan.algorithm, product);
      EXPECT_LT(relativeError(test.run(direction, plan), expected), kTolerances[product]);
    }
  }
}

TEST_P(Cuda, SmallTiles) {
  expectProduct({2, {7, 9}, 61, 59, {3, 3}, {1, 1}, {1, 1}}, kBf16);
  expectProduct({2, {7, 9}, 61, 59, {2, 1}, {1, 1}, {1, 0}}, kTf32);
}

TEST_P(Cuda, LargeTiles) {
  expectProduct({2, {9, 11}, 70, 133, {3, 3}, {1, 1}, {1, 1}}, kBf16);
  expectProduct({3, {15, 17}, 132, 70, {1, 1}}, kTf32);
}

// A real card takes large tiles only when there is one for each of its multiprocessors.
TEST_P(Cuda, LargeTilesOnEveryMultiprocessor) {
  expectProduct({2, {110, 101}, 65, 66, {1, 1}}, kTf32);
  expectProduct({2, {110, 101}, 65, 66, {2, 4}}, kBf16);
}

TEST_P(Cuda, Bfloat16WithStridesDilationsAndGroups) {
  expectProduct({2, {13, 10}, 2 * 27, 2 * 35, {5, 4}, {2, 3}, {2, 3}, {2, 1}, 2, {1, 0}}, kBf16);
  expectProduct({1, {17, 19}, 23, 21, {5, 5}, {4, 2}, {4, 4}, {2, 3}}, kBf16);
  expectProduct({70, {7, 7}, 16, 24, {7, 7}}, kBf16);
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
