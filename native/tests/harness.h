// Runs kernels by name, on every CPU path or on CUDA, with guard regions around their operands.
//
//   DET_KERNEL_SUITE(Pooling);
//   TEST_P(Pooling, Halves) {
//     Tensor x = Tensor::random({1, 4, 4, 3}, 1), y({1, 2, 2, 3});
//     run("maxPool", {&x}, {&y}, {{"stride", {2, 2}}});
//     EXPECT_LT(relativeError(y, expected), 1e-6);
//   }
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <span>
#include <vector>

#include "tests/cuda_harness.h"

namespace det::test {

/// An array between two guard regions. Guards and unwritten values are all ones: NaN as floats, -1 as
/// integers. So a stray read spoils a result, and a value that a kernel forgot shows.
class Tensor {
 public:
  explicit Tensor(Shape shape, DType dtype = DType::f32);

  template <class T>
  static Tensor of(Shape shape, const std::vector<T>& values) {
    Tensor tensor(std::move(shape), dtypeOf<T>);
    require(int64_t(values.size()) == tensor.size(), "the values do not fill the shape");
    std::ranges::copy(values, tensor.values<T>().begin());
    return tensor;
  }

  /// Floats from the standard normal distribution.
  static Tensor random(Shape shape, uint32_t seed);

  /// The same floats in another type, which rounds them if it has 16 bits.
  Tensor as(DType dtype) const;

  const Shape& shape() const { return operand_.shape; }
  int64_t size() const { return operand_.size(); }

  template <class T = float>
  std::span<T> values() {
    return {static_cast<T*>(operand().data), size_t(size())};
  }

  template <class T = float>
  std::span<const T> values() const {
    return {static_cast<const T*>(operand().data), size_t(size())};
  }

  Operand operand() const;
  bool guardsAreIntact() const;
  /// Whether the shapes and all bits are the same.
  bool operator==(const Tensor& other) const { return shape() == other.shape() && words_ == other.words_; }

 private:
  Operand operand_;
  /// The data is aligned to only 4 bytes, the least that a kernel may assume.
  std::vector<uint32_t> words_;
};

/// ‖actual − expected‖ / ‖expected‖, or the plain distance if `expected` is zero. NaN gives infinity.
double relativeError(const Tensor& actual, std::span<const double> expected);

/// Attributes that a test can overwrite.
using Settings = std::map<std::string, std::vector<double>>;

Attributes attributesOf(const Settings& settings);

/// The base of tests that run once for each path that this processor has.
class KernelTest : public ::testing::TestWithParam<const Backend*> {
 public:
  static constexpr int kThreads = 3;

  static const Backend& backend() { return *GetParam(); }

  /// A null input is one that is left out. Fails the test if the kernel writes to a guard region, and lets
  /// the kernel's exceptions through.
  static void run(std::string_view kernel, const std::vector<const Tensor*>& inputs,
                  const std::vector<Tensor*>& outputs, const Settings& settings = {}, int threads = kThreads);
};

}  // namespace det::test

/// Declares a suite whose TEST_P tests are KernelTests.
#define DET_KERNEL_SUITE(Suite)                                                            \
  class Suite : public ::det::test::KernelTest {};                                         \
  INSTANTIATE_TEST_SUITE_P(, Suite, ::testing::ValuesIn(::det::test::backendsUnderTest()), \
                           [](const auto& path) { return std::string(path.param->name); })
