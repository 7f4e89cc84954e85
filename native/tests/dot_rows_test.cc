// Rows for the dot product with a picked row.
#include "tests/kernel_table.h"

namespace det::test {
namespace {

Row dotRow(Shape shape, int rows) {
  const int64_t items = shape[0], points = shape[1], channels = shape[2];
  const Tensor x = Tensor::random(shape, 1), table = Tensor::random({rows, channels}, 2);
  const Tensor picks = randomIntegers({items}, -1, rows, 3);
  Expected y = zeros({items, points});
  for (int64_t point = 0; point < items * points; ++point) {
    const int64_t row = picks.values<int32_t>()[point / points];
    for (int64_t c = 0; c < channels && row >= 0 && row < rows; ++c) {
      y.values[point] += double(x.values()[point * channels + c]) * table.values()[row * channels + c];
    }
  }
  return {nameOf(shape), {x, table, picks}, {}, {y}, 1e-5};
}

DET_KERNEL_ROWS(dotRows) {
  return {dotRow({9, 5, 19}, 3), dotRow({12, 784, 64}, 4), dotRow({7, 3, 1}, 1), dotRow({0, 3, 8}, 2),
          dotRow({4, 3, 8}, 0)};
}

}  // namespace
}  // namespace det::test
