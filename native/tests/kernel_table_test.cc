#include "tests/kernel_table.h"

#include <cstring>
#include <random>

#include "kernels/kernels.h"

namespace det::test {

Tensor randomIntegers(Shape shape, int low, int high, uint32_t seed) {
  Tensor tensor(std::move(shape), DType::i32);
  std::mt19937 generator(seed);
  for (int32_t& value : tensor.values<int32_t>()) value = low + int(generator() % (high - low + 1));
  return tensor;
}

Tensor randomBoxes(int64_t batch, int64_t count, int extent, uint32_t seed) {
  const auto draws = numbersOf(randomIntegers({batch, count, 4}, 0, extent, seed));
  Tensor boxes({batch, count, 4});
  for (size_t at = 0; at < draws.size(); ++at) {
    boxes.values()[at] = at % 4 < 2 ? draws[at] : draws[at - 2] + 1 + std::floor(draws[at] / 2);
  }
  return boxes;
}

Tensor withWildBoxes(Tensor boxes) {
  const float wild[][4] = {{NAN, NAN, NAN, NAN},
                           {1, 2, NAN, 9},
                           {-INFINITY, -INFINITY, INFINITY, INFINITY},
                           {-1e30, -1e30, 1e30, 1e30},
                           {1e30, 1e30, 2e30, 2e30},
                           {9, 9, 2, 2},
                           {4, 4, 4, 4}};
  require(boxes.size() >= int64_t(sizeof wild / 4), "there are too few boxes");
  std::memcpy(boxes.values().data(), wild, sizeof wild);
  return boxes;
}

std::vector<double> numbersOf(const Tensor& tensor) {
  if (tensor.operand().dtype == DType::f32) return {tensor.values().begin(), tensor.values().end()};
  return {tensor.values<int32_t>().begin(), tensor.values<int32_t>().end()};
}

namespace {

DET_KERNEL_SUITE(KernelTable);

/// A row's operands, which a test may spoil before it runs them.
struct Attempt {
  std::string kernel;
  std::vector<Tensor> inputs, outputs;
  Settings settings;

  Attempt(std::string name, const Row& row) : kernel(name), inputs(row.inputs), settings(row.settings) {
    for (const Expected& output : row.outputs) outputs.emplace_back(output.shape, output.dtype);
  }

  Tensor& operand(size_t index) {
    return index < inputs.size() ? inputs[index] : outputs[index - inputs.size()];
  }

  std::vector<Tensor> run(int threads = KernelTest::kThreads) {
    std::vector<const Tensor*> from;
    std::vector<Tensor*> to;
    for (const Tensor& input : inputs) from.push_back(&input);
    for (Tensor& output : outputs) to.push_back(&output);
    KernelTest::run(kernel, from, to, settings, threads);
    return outputs;
  }

  bool isRefused() try {
    run();
    return false;
  } catch (const std::invalid_argument&) {
    return true;
  }
};

void expectValues(const Tensor& output, const Expected& expected, double tolerance) {
  const auto actual = numbersOf(output);
  ASSERT_EQ(actual.size(), expected.values.size());
  for (size_t at = 0; at < actual.size(); ++at) {
    const double wanted = expected.values[at];
    const bool agrees = std::isfinite(wanted)
                            ? std::abs(actual[at] - wanted) <= tolerance * std::max(1., std::abs(wanted))
                            : actual[at] == wanted || (std::isnan(wanted) && std::isnan(actual[at]));
    ASSERT_TRUE(agrees) << "value " << at << " is " << actual[at] << ", not " << wanted;
  }
}

/// Without the kernels that only the CPU has, where the back end is a GPU.
auto tableOfBackend() {
  auto table = kernelTable();
#define DET_ERASE(name) table.erase(#name);
  if (KernelTest::backend().isGpu) {
    DET_CPU_KERNELS(DET_ERASE)
  }
#undef DET_ERASE
  return table;
}

template <class Check>
void forEachRow(const Check& check) {
  for (const auto& [kernel, rows] : tableOfBackend()) {
    for (const Row& row : rows()) {
      SCOPED_TRACE(kernel + ": " + row.name);
      check(Attempt(kernel, row), row);
    }
  }
}

/// Calls `check(attempt, index)` for each operand of each kernel's first row.
template <class Check>
void forEachOperand(const Check& check) {
  for (const auto& [kernel, rows] : tableOfBackend()) {
    const Attempt attempt(kernel, rows().front());
    for (size_t index = 0; index < attempt.inputs.size() + attempt.outputs.size(); ++index) {
      SCOPED_TRACE(kernel + ", operand " + std::to_string(index));
      check(attempt, index);
    }
  }
}

TEST_P(KernelTable, ListsEveryKernel) {
  for (const NamedKernel& kernel : backend().kernels) {
    const std::string name = kernel.name;
    const bool hasOwnSuite = name.find("onvolution") != name.npos || name.starts_with("pack");
    EXPECT_TRUE(hasOwnSuite || kernelTable().contains(name)) << name << " needs DET_KERNEL_ROWS";
  }
}

TEST_P(KernelTable, MatchesTheReferences) {
  forEachRow([](Attempt attempt, const Row& row) {
    const auto outputs = attempt.run();
    for (size_t index = 0; index < outputs.size(); ++index) {
      expectValues(outputs[index], row.outputs[index], row.tolerance);
    }
  });
}

/// Gives the row's stored operands these types in turn. Then 16-bit inputs must act as their values do in
/// float32, and a 16-bit output must be the float32 one, rounded once.
void expectSameWhenStored(Attempt narrow, const Row& row, const std::vector<DType>& types) {
  Attempt wide = narrow;
  for (size_t at = 0; at < row.stored.size(); ++at) {
    Tensor& operand = narrow.operand(row.stored[at]);
    operand = operand.as(types[at % types.size()]);
    wide.operand(row.stored[at]) = operand.as(DType::f32);
  }
  const Tensor actual = narrow.run()[0];
  const DType dtype = actual.operand().dtype;
  const Tensor expected = wide.run()[0].as(dtype).as(DType::f32);
  // Only outputs of atomic sums vary from run to run, and they are never stored in 16 bits.
  const bool isStored = row.stored.back() == row.inputs.size();
  expectValues(actual.as(DType::f32), {expected.shape(), numbersOf(expected)}, isStored ? 0 : row.tolerance);
}

TEST_P(KernelTable, TakesAnyMixOfStoredTypesOnlyOnAGpu) {
  using enum DType;
  forEachRow([](Attempt attempt, const Row& row) {
    if (row.stored.empty()) return;
    if (backend().isGpu) {
      for (const auto& types : {std::vector{bf16, f16, f32}, {f16, f32, bf16}, {f32, bf16, f16}})
        expectSameWhenStored(attempt, row, types);
      return;
    }
    Tensor& operand = attempt.operand(row.stored.front());
    operand = operand.as(bf16);
    EXPECT_TRUE(attempt.isRefused());
  });
}

TEST_P(KernelTable, GivesTheSameBitsOnAnyNumberOfThreads) {
  if (backend().isGpu) GTEST_SKIP() << "a GPU's scatters add in an order that varies";
  forEachRow([](Attempt attempt, const Row&) { EXPECT_TRUE(Attempt(attempt).run(1) == attempt.run(3)); });
}

TEST_P(KernelTable, RefusesWrongTypesAndRanks) {
  forEachOperand([](Attempt attempt, size_t index) {
    const Operand valid = attempt.operand(index).operand();
    attempt.operand(index) = Tensor(valid.shape, valid.dtype == DType::u8 ? DType::f32 : DType::u8);
    EXPECT_TRUE(attempt.isRefused());
    Shape deeper = valid.shape;
    deeper.resize(Array<float>::kMaxRank + 1, 1);
    attempt.operand(index) = Tensor(deeper, valid.dtype);
    EXPECT_TRUE(attempt.isRefused());
  });
}

// Many extents are free, so a call may go through. The guards and the sanitizers then watch it.
TEST_P(KernelTable, RefusesOtherExtentsOrStaysInBounds) {
  forEachOperand([](const Attempt& valid, size_t index) {
    const Operand operand = Attempt(valid).operand(index).operand();
    for (size_t axis = 0; axis < operand.shape.size(); ++axis) {
      for (const int64_t extent : {int64_t(0), operand.shape[axis] - 1, operand.shape[axis] + 9}) {
        Attempt attempt = valid;
        Shape shape = operand.shape;
        shape[axis] = extent;
        attempt.operand(index) = Tensor(shape, operand.dtype);
        const bool isBatchOfOutput = index >= valid.inputs.size() && axis == 0;
        EXPECT_TRUE(attempt.isRefused() || !isBatchOfOutput) << nameOf(shape);
      }
    }
  });
}

TEST_P(KernelTable, RefusesMissingOperandsAndAttributes) {
  for (const auto& [kernel, rows] : tableOfBackend()) {
    const Attempt valid(kernel, rows().front());
    std::vector<Attempt> attempts(2, valid);
    attempts[0].inputs.pop_back();
    attempts[1].outputs.pop_back();
    for (const auto& [name, values] : valid.settings) attempts.emplace_back(valid).settings.erase(name);
    for (Attempt& attempt : attempts) EXPECT_TRUE(attempt.isRefused()) << kernel;
  }
}

}  // namespace
}  // namespace det::test
