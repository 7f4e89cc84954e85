// The table of kernels other than the convolutions. A row is one call, with the result that a slow,
// independent loop gives. kernel_table_test.cc runs every row on every back end.
//
//   DET_KERNEL_ROWS(maxPool) { return {poolingRow(…), poolingRow(…)}; }
#pragma once

#include <cmath>
#include <string>

#include "tests/harness.h"

namespace det::test {

/// What one output must hold.
struct Expected {
  Shape shape;
  std::vector<double> values;
  DType dtype = DType::f32;
};

struct Row {
  std::string name;
  std::vector<Tensor> inputs;
  Settings settings;
  std::vector<Expected> outputs;
  /// A value may be off by this much, times its magnitude where that exceeds 1.
  double tolerance = 0;
  /// The operands that a GPU may keep in 16 bits, counting the inputs and then the outputs.
  std::vector<size_t> stored = {};
};

using Rows = std::vector<Row>;

/// The first row of each kernel has no empty operand and no optional one: the tests of refusals spoil it.
inline auto& kernelTable() {
  static std::map<std::string, Rows (*)()> table;
  return table;
}

/// Whole numbers from `low` to `high`.
Tensor randomIntegers(Shape shape, int low, int high, uint32_t seed);

/// [batch, count, 4], with corners on whole pixels up to about `extent`, so that many overlaps are equal.
Tensor randomBoxes(int64_t batch, int64_t count, int extent, uint32_t seed);

/// Overwrites the first boxes with ones that are NaN, infinite, huge, inverted or empty.
Tensor withWildBoxes(Tensor boxes);

inline Expected zeros(Shape shape, DType dtype = DType::f32) {
  return {shape, std::vector<double>(Operand{dtype, shape}.size()), dtype};
}

/// An f32 or i32 tensor's values.
std::vector<double> numbersOf(const Tensor& tensor);

inline std::string nameOf(const Shape& shape) { return ::testing::PrintToString(shape); }

}  // namespace det::test

#define DET_KERNEL_ROWS(kernel)                                                      \
  Rows kernel##Rows();                                                               \
  const bool kernel##IsListed = kernelTable().emplace(#kernel, kernel##Rows).second; \
  Rows kernel##Rows()
