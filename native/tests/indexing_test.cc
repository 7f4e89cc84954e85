// Rows for the kernels that move or combine values along an axis, and for random numbers.
#include <numeric>

#include "tests/kernel_table.h"

namespace det::test {
namespace {

Tensor randomOf(DType dtype, Shape shape, uint32_t seed) {
  // As floats, small integers are denormal and negative ones are NaN. Both must pass unchanged.
  return dtype == DType::f32 ? Tensor::random(shape, seed) : randomIntegers(shape, -99, 99, seed);
}

Row concatRow(int64_t rows, const Shape& widths, DType dtype = DType::f32) {
  Row row{nameOf(widths), {}, {}, {{{rows, std::reduce(widths.begin(), widths.end())}, {}, dtype}}};
  std::vector<std::vector<double>> parts;
  for (const int64_t width : widths) {
    parts.push_back(numbersOf(row.inputs.emplace_back(randomOf(dtype, {rows, width}, parts.size()))));
  }
  for (size_t operand = 0; dtype == DType::f32 && operand <= widths.size(); ++operand)
    row.stored.push_back(operand);
  for (int64_t line = 0; line < rows; ++line) {
    for (size_t part = 0; part < parts.size(); ++part) {
      for (int c = 0; c < widths[part]; ++c)
        row.outputs[0].values.push_back(parts[part][line * widths[part] + c]);
    }
  }
  return row;
}

DET_KERNEL_ROWS(concat) {
  // These take several launches. The second one's widths allow wide accesses, but its offset does not.
  Shape many(35, 8);
  many.front() = 3, many.back() = 5;
  return {concatRow(5, {3, 17, 1}),
          concatRow(1, {40001, 0, 7}),
          concatRow(9000, {2, 2}, DType::i32),
          concatRow(7, {8, 0, 72, 16}),
          concatRow(7, {12, 4, 8}),
          concatRow(3, {3, 5, 8}),
          concatRow(3, {16, 8}, DType::i32),
          concatRow(3, many),
          concatRow(2, Shape(18, 8)),
          concatRow(0, {2, 3}),
          concatRow(4, {})};
}

/// Some lie just outside the rows, and two far outside.
Tensor indicesInto(int64_t rows, int64_t batch, int64_t picks) {
  Tensor indices = randomIntegers({batch, picks}, -1, int(rows), 2);
  if (indices.size() > 3) indices.values<int32_t>()[1] = INT32_MIN, indices.values<int32_t>()[3] = INT32_MAX;
  return indices;
}

/// With a `shift`, the indices are consecutive, and start that far before the first row.
Row gatherRow(Shape shape, int64_t batch, int64_t picks, DType dtype = DType::f32, int shift = 0) {
  const int64_t rows = shape[1], width = shape[2];
  const Tensor x = randomOf(dtype, shape, 1);
  Tensor indices = indicesInto(rows, batch, picks);
  for (int64_t pick = 0; shift > 0 && pick < batch * picks; ++pick)
    indices.values<int32_t>()[pick] = pick % picks - shift;
  const auto values = numbersOf(x);
  Expected y{{batch, picks, width}, {}, dtype};
  for (int64_t pick = 0; pick < batch * picks; ++pick) {
    const int64_t row = indices.values<int32_t>()[pick], image = shape[0] == 1 ? 0 : pick / picks;
    for (int64_t c = 0; c < width; ++c) {
      const double missing = dtype == DType::i32 ? -1 : 0;
      y.values.push_back(row < 0 || row >= rows ? missing : values[(image * rows + row) * width + c]);
    }
  }
  return {nameOf(shape), {x, indices}, {}, {y}};
}

DET_KERNEL_ROWS(gather) {
  return {gatherRow({2, 7, 19}, 2, 11),
          gatherRow({1, 50, 4}, 3, 3000),
          gatherRow({2, 9, 1}, 2, 33, DType::i32),
          gatherRow({1, 3, 1001}, 1, 2),
          gatherRow({2, 0, 3}, 2, 4),
          gatherRow({2, 5, 3}, 2, 0),
          gatherRow({2, 90, 3}, 2, 130, DType::f32, 5)};
}

Row scatterRow(Shape shape, int64_t rows) {
  const int64_t batch = shape[0], picks = shape[1], width = shape[2];
  const Tensor values = Tensor::random(shape, 1), indices = indicesInto(rows, batch, picks);
  Expected y = zeros({batch, rows, width});
  for (int64_t at = 0; at < values.size(); ++at) {
    const int64_t row = indices.values<int32_t>()[at / width], image = at / width / picks;
    if (row >= 0 && row < rows) y.values[(image * rows + row) * width + at % width] += values.values()[at];
  }
  return {nameOf(shape), {values, indices}, {}, {y}, 1e-5};
}

DET_KERNEL_ROWS(scatterAdd) {
  return {scatterRow({2, 13, 19}, 5), scatterRow({1, 700, 75}, 40), scatterRow({3, 50, 1}, 7),
          scatterRow({2, 0, 3}, 4), scatterRow({2, 4, 3}, 0)};
}

enum Reduction { kSum, kMaximum };

Row reduceRow(Shape shape, Reduction reduction, bool withFactor = false, int64_t nanAt = -1) {
  const int64_t length = shape[1], inner = shape[2];
  Row row{nameOf(shape), {Tensor::random(shape, 1)}, {{"maximum", {double(reduction)}}}, {}, 1e-4};
  if (withFactor) row.inputs.push_back(Tensor::random(shape, 2));
  // All are negative, so that a lane of padding would win.
  if (reduction == kMaximum) std::ranges::for_each(row.inputs[0].values(), [](float& x) { x -= 10; });
  if (nanAt >= 0) row.inputs[0].values()[nanAt] = NAN;
  Expected& y = row.outputs.emplace_back(zeros({shape[0], inner}));
  if (reduction == kMaximum) std::ranges::fill(y.values, -INFINITY);
  const auto x = numbersOf(row.inputs.front()), factor = numbersOf(row.inputs.back());
  for (size_t at = 0; at < x.size(); ++at) {
    double& result = y.values[at / (length * inner) * inner + at % inner];
    const double value = withFactor ? x[at] * factor[at] : x[at];
    result = reduction == kSum || std::isnan(value) ? result + value : std::max(result, value);
  }
  return row;
}

DET_KERNEL_ROWS(reduce) {
  Rows rows;
  const Shape shapes[] = {{3, 7, 19}, {5, 37, 1}, {2, 40001, 1}, {2, 777, 3}, {1, 300, 203},
                          {2, 0, 3},  {2, 0, 1},  {0, 4, 3},     {2, 4, 0}};
  for (const Shape& shape : shapes) {
    rows.insert(rows.end(),
                {reduceRow(shape, kSum), reduceRow(shape, kMaximum), reduceRow(shape, kSum, true)});
  }
  for (const Shape& shape : {shapes[0], shapes[1], shapes[2]})
    rows.push_back(reduceRow(shape, kMaximum, false, 21));
  return rows;
}

/// The mean is far larger than the deviation, which sums of plain squares would lose.
Row momentsRow(Shape shape, bool withFactor) {
  const int64_t length = shape[1], inner = shape[2], half = shape[0] * inner;
  Row row{nameOf(shape), {Tensor::random(shape, 1)}, {}, {}, 1e-4, {0}};
  if (withFactor)
    row.inputs.push_back(Tensor::random(shape, 2)), row.stored.push_back(1);
  else
    std::ranges::for_each(row.inputs[0].values(), [](float& x) { x += 100; });
  Expected& y = row.outputs.emplace_back(zeros({2, shape[0], inner}));
  const auto x = numbersOf(row.inputs.front()), factor = numbersOf(row.inputs.back());
  for (size_t at = 0; at < x.size(); ++at) {
    const int64_t slice = at / (length * inner), result = slice * inner + at % inner;
    const double value = withFactor ? x[at] : x[at] - x[slice * length * inner + at % inner];
    y.values[result] += value;
    y.values[half + result] += value * (withFactor ? factor[at] : value);
  }
  return row;
}

DET_KERNEL_ROWS(moments) {
  Rows rows;
  for (const Shape& shape : {Shape{3, 7, 19},
                             {5, 37, 1},
                             {9, 256, 1},
                             {2, 40001, 1},
                             {2, 40000, 1},
                             {2, 777, 3},
                             {2, 1300, 36},
                             {1, 300, 203},
                             {2, 0, 3},
                             {2, 0, 1},
                             {0, 4, 3},
                             {2, 4, 0}}) {
    rows.insert(rows.end(), {momentsRow(shape, false), momentsRow(shape, true)});
  }
  return rows;
}

/// Checkpoints resume by these numbers, so every back end must draw exactly them.
Row uniformRow(const std::vector<int32_t>& seeds, int64_t count, uint32_t stream) {
  const auto murmur = [](uint32_t h) {
    h ^= h >> 16, h *= 0x85ebca6b, h ^= h >> 13, h *= 0xc2b2ae35;
    return h ^ h >> 16;
  };
  Expected y{{int64_t(seeds.size()), count}, {}};
  for (const int32_t seed : seeds) {
    for (uint32_t at = 0; at < count; ++at) {
      y.values.push_back((murmur(murmur(at) ^ murmur(seed ^ murmur(stream + 1))) / 256) / 16777216.);
    }
  }
  return {nameOf(y.shape), {Tensor::of({y.shape[0]}, seeds)}, {{"stream", {double(stream)}}}, {y}};
}

DET_KERNEL_ROWS(uniform) {
  return {uniformRow({0, -1, INT32_MAX}, 37, 0), uniformRow({5}, 50001, INT32_MAX), uniformRow({5}, 0, 1),
          uniformRow({}, 3, 1)};
}

}  // namespace
}  // namespace det::test
